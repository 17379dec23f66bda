package codec_test

import (
	"regexp"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"example.com/eddy/event"
	"example.com/eddy/internal/codec"
)

// expectValues takes, for each text, its value or "!part of the message".
func expectValues(t *testing.T, kind event.Kind, format string, zone *time.Location, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		v, err := codec.ParseValue(&event.Field{Type: event.Type{Kind: kind}, Format: format}, text, zone)
		if part, bad := strings.CutPrefix(want, "!"); bad != (err != nil) || bad && !strings.Contains(err.Error(), part) || !bad && v.String() != want {
			t.Errorf("%q: got %v, %v; want %s", text, v, err, want)
		}
	}
}

func TestScalars(t *testing.T) {
	expectValues(t, event.KindDecimal, "", nil, map[string]string{
		"2,178.00": "2178", "2.178,00": "2178", "1 234,5": "1234.5", "1\u202f234": "1234", "1'234.50": "1234.5", "12,5": "12.5",
		"(12.00)": "-12", "12.00-": "-12", "−3": "-3", "-$1,200.50": "-1200.5", "$(5)": "-5", "12,50 €": "12.5", "EUR 7": "7",
		"1e3": "1000", "1,5E+2": "150", "1.234": "1.234", "0,123": "0.123", "1234,567": "1234.567", "1,234,567": "1234567",
		"1.234.567": "1234567", "12,34,567.5": "1234567.5", " ": "null",
		"1,234": "!--decimal", "1.234 €": "!--decimal", "1,23,4": "!number", "1,2.5": "!number", "1 2": "!number", "--1": "!number", "(-1)": "!number",
		"5%": "!number", "12 CR": "!number", "50¢": "!number", "-": "!number", "1.2.3": "!number", "1,234.567,8": "!number",
		"0.1234567890123456789": "!18 digits", "1e19": "!19 digits",
	})
	expectValues(t, event.KindInt, "", nil, map[string]string{
		"14075.0": "14075", "-9223372036854775808": "-9223372036854775808", "9223372036854775808": "!64 bits", "1.5": "!whole",
	})
	expectValues(t, event.KindFloat, "", nil, map[string]string{
		"1e300": "1e+300", "0,5": "0.5", "1e999": "!too large", "inf": "!number", "NaN": "!number", "0x10": "!number", "1_0": "!number",
	})
	expectValues(t, event.KindBool, "", nil, map[string]string{"YES": "true", "t": "true", "0": "false", "N": "false", "2": "!true or false"})
	expectValues(t, event.KindDuration, "", nil, map[string]string{"90 min": "1h30m", "5": "!unit"})
}

func TestTimes(t *testing.T) {
	const day, ten = "2026-03-04T00:00:00Z", "2026-03-04T10:00:00Z"
	expectValues(t, event.KindTime, "", nil, map[string]string{
		ten: ten, "2026-03-04 10:00": ten, "2026-03-04T11:00:00+01:00": ten, "2026-03-04 04:30:00 -0530": ten, "2026-03-04 12:00:00+02": ten,
		"2026-03-04 11:00:00 +0100 CET": ten, "2026-03-04T11:00+01:00[Europe/Paris]": ten, "20260304T100000Z": ten, "20260304100000": ten,
		"2026-03-04 10:00:00,5 UTC": "2026-03-04T10:00:00.5Z", "Wed, 04 Mar 2026 10:00:00 GMT": ten, "March 4, 2026, 10:00 AM": ten,
		"20260304": day, "2026/3/4": day, "4 Mar 2026": day, "March 4th, 2026": day, "04-MAR-2026": day, "04MAR2026": day, "2026-Mar-04": day,
		"2026-03-04 12:00 am": day, "2026-03-04 12:00PM": "2026-03-04T12:00:00Z", "3/25/2026 3 pm": "2026-03-25T15:00:00Z",
		"25/03/2026": "2026-03-25T00:00:00Z", "25.03.2026": "2026-03-25T00:00:00Z", "03/03/2026": "2026-03-03T00:00:00Z",
		"2024-02-29":          "2024-02-29T00:00:00Z",
		"03/04/2026":          "!`format: \"%d/%m/%Y\"` if the day is first, or `format: \"%m/%d/%Y\"`",
		"3.4.2026 9:30:00 PM": `!"%d.%m.%Y %I:%M:%S %p"`, "25/03/26": `!"%d/%m/%y"`, "04-Mar-26": `!"%d-%b-%y"`,
		"1772618400": "!unix", "1772618400000": "!unix_ms", "2026": "!unix", "2026-02-29": "!no such", "31 Feb 2026": "!no such",
		"2026-03-04 24:00": "!no such", "2026-03-04 13:00 PM": "!no such", "2026-03-04 10:00 CST": "!abbreviation", "0001-01-01": "!1700",
		"2026-03-04T10:00:00.1234567891Z": "!nanosecond", "2026-03": "!write it", "2026-03-04 10": "!write it", "2026-03-04-10:00": "!write it",
	})
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	expectValues(t, event.KindTime, "", berlin, map[string]string{
		"2026-03-04 11:00": ten, ten: ten, "2026-03-29 02:30": "!skipped", "2026-03-29 03:00": "2026-03-29T01:00:00Z",
		"2026-10-25 02:30": "2026-10-25T00:30:00Z", "2026-10-25 02:30 CET": "2026-10-25T01:30:00Z",
	})
	expectValues(t, event.KindTime, "%d/%m/%y %H:%M:%S", berlin, map[string]string{
		"4/3/26 11:00:00": ten, ten: ten, "01/03/26 01:00:00": "2026-03-01T00:00:00Z", "31/02/26 10:00:00": "!no such",
		"04/03/26 10:00:60": "!no such", "29/03/26 02:30:00": "!skipped", "04.03.26": "!does not fit",
	})
	expectValues(t, event.KindTime, "%Y%j%z", berlin, map[string]string{"2026063Z": day, "2026366Z": "!no such"})
	expectValues(t, event.KindTime, "%Y-%d-%m", nil, map[string]string{"2026-04-03": day, "2026-03-25": "!does not fit"})
	expectValues(t, event.KindTime, "unix", berlin, map[string]string{"1772618400.25": "2026-03-04T10:00:00.25Z", "1772618400000": "!unix_ms"})
	expectValues(t, event.KindTime, "unix_ms", nil, map[string]string{"1772618400000": ten, "soon": "!number"})
}

func TestCheckFormat(t *testing.T) {
	for format, good := range map[string]bool{
		"unix": true, "%d/%m/%y": true, "%F %T%:z": true, "%Y%j": true, "%b %e %Y %I:%M %p": true,
		"dd/mm/yyyy": false, "%d/%m": false, "%F %Q": false, "%F %": false, "%F %Z": false, "%F %I:%M": false, "%-d/%m/%Y": false, "%Y-%m-%d %H:%m": false,
	} {
		if err := codec.CheckFormat(format); (err == nil) != good {
			t.Errorf("%q: got %v", format, err)
		}
	}
}

func TestDecoderAppliesRules(t *testing.T) {
	line := fields("Code string", "Qty int")
	line[0].Pattern, line[1].Min, line[1].Default = regexp.MustCompile(`^[A-Z]+$`), event.IntValue(1), event.IntValue(1)
	schema := append(fields("ID string", "Kind string?", "Card int?"), event.Field{Name: "Lines", Type: event.ListOf(event.ObjectOf(line)), Optional: true})
	schema[0].Max, schema[2].Sensitive = event.IntValue(4), true
	schema[1].Values = []event.Value{event.StringValue("legal"), event.StringValue("trading")}
	d, row := codec.NewDecoder(schema, nil), make([]event.Value, len(schema))
	for range 2 { // The second time, keys are predicted.
		for object, want := range map[string]string{
			` {"id":1.50,"Card":"","lines":[{"code":"A"},null]} `: "[1.50, null, null, [[A, 1], null]]",
			`{"id":[],"i_d":2,"\u0049D":"\ud83d\ude00éé\n"}`:      "[😀éé\n, null, null, null]",
			`{"id":"a","Id":"b"}`:                                 "ID: it is given twice, or by a name that fits two fields: give it once, spelled as declared",
			`{"ID":"a"} {}`:                                       "the JSON is broken at byte 12: expected nothing after the object's }",
			`{"ID":"a","Lines":[{"Code":"a\u001b","Qty":0}]}`: `Lines[0].Code: "a\x1b" does not match the pattern ^[A-Z]+$; ` +
				`Lines[0].Qty: "0" is below the minimum of 1`,
			`{"ID":"abcde","Kind":"legl","Card":"4111x"}`: `ID: "abcde" is above the maximum of 4 characters; ` +
				`Kind: "legl" is not allowed: did you mean legal?; Card: the value cannot be read as an int: write a number, such as 1234`,
		} {
			got := ""
			if err := d.JSON([]byte(object), row); err != nil {
				got = err.Error()
			} else {
				got = event.ListValue(row).String()
			}
			if got != want {
				t.Errorf("%s\n got %s\nwant %s", object, got, want)
			}
		}
	}
	lines := event.ListValue([]event.Value{event.ObjectValue([]event.Value{{}, event.IntValue(1)})})
	if err := codec.Check(&schema[3], lines); err == nil || !strings.HasPrefix(err.Error(), "Lines[0].Code: a value is required") {
		t.Errorf("Check gave %v", err)
	}
	err := codec.NewDecoder(payment, nil).JSON([]byte(`{"ID":"a","Valeu":1}`), row)
	if err == nil || !strings.Contains(err.Error(), `"Valeu"`) {
		t.Errorf("a misspelt key gave %v", err)
	}
}
