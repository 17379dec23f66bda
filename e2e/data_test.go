package e2e

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// dataFile returns the path of a public data set. These belong to others, and are
// kept out of the checkout: in $EDDY_DATA, or else in shared/data beside it. The
// projects in testdata/data say where each comes from.
func dataFile(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("EDDY_DATA"), filepath.Join(checkout, "..", "shared", "data")), name))
	must(t, err)
	if _, err := os.Stat(path); err != nil {
		end := t.Skipf
		if os.Getenv("CI") != "" {
			end = t.Fatalf
		}
		end("%v: set EDDY_DATA to the folder that holds it", err)
	}
	return path
}

type record map[string]string

func parseCSV(t *testing.T, text string) (records []record) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	for _, row := range rows[1:] {
		r := record{}
		for i, name := range rows[0] {
			r[name] = row[i]
		}
		records = append(records, r)
	}
	return records
}

// runData runs a project over a data set, all of whose rows must be accepted.
func runData(t *testing.T, project, path, rows string) (emitted map[string][]record, summary string) {
	t.Helper()
	out, summary := succeed(t, eddy(t, "run", "e2e/testdata/data/"+project, path, "--format", "csv"))
	wantText(t, summary, fmt.Sprintf(": %s rows = %[1]s accepted", rows))
	emitted = map[string][]record{}
	for _, r := range parseCSV(t, out) {
		emitted[r["eventType"]] = append(emitted[r["eventType"]], r)
	}
	return emitted, summary
}

func wantLast(t *testing.T, records []record, want record) {
	t.Helper()
	if len(records) == 0 {
		t.Fatal("nothing was emitted")
	}
	for name, value := range want {
		if got := records[len(records)-1][name]; got != value {
			t.Errorf("%s is %s, want %s", name, got, value)
		}
	}
}

// wantSum adds up a column exactly.
func wantSum(t *testing.T, records []record, column, want string) {
	t.Helper()
	number := func(text string) *big.Rat {
		n, ok := new(big.Rat).SetString(text)
		if !ok {
			t.Fatalf("%s holds %q", column, text)
		}
		return n
	}
	sum := new(big.Rat)
	for _, r := range records {
		sum.Add(sum, number(r[column]))
	}
	if sum.Cmp(number(want)) != 0 {
		t.Errorf("%s sums to %s, want %s", column, sum.FloatString(18), want)
	}
}

func TestHandbookFeatures(t *testing.T) {
	t.Parallel()
	// Counts must be equal. The published means are floats, from running sums that
	// gather rounding errors, so ours may differ from them by this much.
	const tolerance = 1e-9
	path := dataFile(t, "handbook_customers_0-74.csv")
	emitted, _ := runData(t, "handbook.yaml", path, "25,117")
	ours := map[string]record{}
	for _, r := range emitted["Features"] {
		ours[r["TransactionID"]] = r
	}
	text, err := os.ReadFile(path)
	must(t, err)
	compared, worst := 0, 0.0
	for _, published := range parseCSV(t, string(text)) {
		id := published["TRANSACTION_ID"]
		for _, days := range []string{"1", "7", "30"} {
			number := func(text string) float64 {
				n, err := strconv.ParseFloat(text, 64)
				if err != nil {
					t.Fatalf("transaction %s, %s days: %v", id, days, err)
				}
				return n
			}
			count, wantCount := number(ours[id]["Count"+days]), number(published["CUSTOMER_ID_NB_TX_"+days+"DAY_WINDOW"])
			mean, wantMean := number(ours[id]["Mean"+days]), number(published["CUSTOMER_ID_AVG_AMOUNT_"+days+"DAY_WINDOW"])
			if worst = max(worst, math.Abs(mean-wantMean)); count != wantCount || worst > tolerance {
				t.Fatalf("transaction %s, %s days: count %v and mean %v, published as %v and %v", id, days, count, mean, wantCount, wantMean)
			}
			compared++
		}
	}
	if compared != 75_351 || len(emitted["Features"]) != 25_117 {
		t.Errorf("compared %d windows of %d rows, want 75,351 of 25,117", compared, len(emitted["Features"]))
	}
	t.Logf("the largest difference in a mean is %g", worst)
}

func TestCDNOWPurchases(t *testing.T) {
	t.Parallel()
	emitted, _ := runData(t, "cdnow.yaml", dataFile(t, "CDNOW_master.txt"), "69,659")
	wantLast(t, emitted["Totals"], record{"Rows": "69659", "Customers": "23570", "Sum": "2500315.63"})
	wantSum(t, emitted["Monthly"], "Sum", "2500315.63")
	if got := len(emitted["Repeat"]); got != 255 {
		t.Errorf("%d purchases are repeats, want 255", got)
	}
}

func TestBirminghamCardSpending(t *testing.T) {
	t.Parallel()
	emitted, _ := runData(t, "birmingham.yaml", dataFile(t, "birmingham_pcard_201710.csv"), "4,655")
	wantLast(t, emitted["Totals"], record{"Rows": "4655", "Cards": "591", "Sum": "1296577.49"})
	wantSum(t, emitted["Weekly"], "Sum", "1296577.49")
}

func TestOnlineRetailDay(t *testing.T) {
	t.Parallel()
	emitted, summary := runData(t, "retail.yaml", dataFile(t, "online_retail_2011-12-05.csv"), "5,331")
	wantLast(t, emitted["Totals"], record{"Rows": "5331", "Anonymous": "1933", "Sum": "57751.32"})
	wantText(t, summary, "1,933 noKey")
	wantSum(t, emitted["Visits"], "Rows", "3398")
}
