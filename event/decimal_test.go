package event_test

import (
	"errors"
	"math/big"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/eddy/event"
)

func rat(text string) *big.Rat {
	r, _ := new(big.Rat).SetString(text)
	return r
}

func inRange(r *big.Rat) bool { return new(big.Rat).Abs(r).Cmp(rat("1e19")) < 0 }

func truncate(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(r.Num(), r.Denom())) }

// decimalText favours the ends of the range, ties, and the seams between words.
var decimalText = rapid.OneOf(
	rapid.StringMatching(`-?[0-9]{1,19}\.[0-9]{0,18}`),
	rapid.StringMatching(`-?(900719925[3-5]|[0-9]{1,10})\.[0-9]{0,7}`),
	rapid.StringMatching(`-?[0-9]{18,19}\.[0-9]{18}`),
	rapid.StringMatching(`-?[0-9]{1,10}\.[0-9]{18}`),
	rapid.StringMatching(`-?(9{19}\.9{17}[0-9]|9{19}\.5|[01]\.0{17}[0-9]|0\.9{18}|0\.5|[0-2]|10{18})`),
	rapid.StringMatching(`-?(18\.44674407370955161[4-7]|9\.22337203685477580[7-9]|922337203685477580[7-9])`),
)

func drawDecimal(t *rapid.T) (event.Decimal, *big.Rat) {
	text := decimalText.Draw(t, "decimal")
	d, err := event.ParseDecimal(text)
	if err != nil || rat(d.String()).Cmp(rat(text)) != 0 {
		t.Fatalf("%s was read as %s (%v)", text, d, err)
	}
	return d, rat(text)
}

// expect returns a check against exact, which FloatString rounds half away from zero.
func expect(t *rapid.T, name string, exact *big.Rat) func(event.Decimal, bool) {
	return func(got event.Decimal, ok bool) {
		want := exact.FloatString(event.DecimalPlaces)
		if ok != inRange(rat(want)) || ok && rat(got.String()).Cmp(rat(want)) != 0 {
			t.Fatalf("%s: got %s, %v; want %s", name, got, ok, want)
		}
	}
}

func TestDecimalArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, x := drawDecimal(t)
		e, y := drawDecimal(t)
		expect(t, "Add", new(big.Rat).Add(x, y))(d.Add(e))
		expect(t, "Sub", new(big.Rat).Sub(x, y))(d.Sub(e))
		expect(t, "Mul", new(big.Rat).Mul(x, y))(d.Mul(e))
		if d.Compare(e) != x.Cmp(y) || d.Sign() != x.Sign() {
			t.Fatalf("Compare gives %d and Sign %d", d.Compare(e), d.Sign())
		}
		if y.Sign() == 0 {
			_, divided := d.Div(e)
			if _, reduced := d.Mod(e); divided || reduced {
				t.Fatal("division by zero is ok")
			}
			return
		}
		quotient := new(big.Rat).Quo(x, y)
		expect(t, "Div", quotient)(d.Div(e))
		expect(t, "Mod", new(big.Rat).Sub(x, new(big.Rat).Mul(truncate(quotient), y)))(d.Mod(e))
	})
}

func TestDecimalRoundingAndConversion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, x := drawDecimal(t)
		places := rapid.Int64Range(-22, 22).Draw(t, "places")
		scale := rat("1e" + big.NewInt(places).String())
		rounded := rat(new(big.Rat).Mul(x, scale).FloatString(0))
		expect(t, "Round", rounded.Quo(rounded, scale))(d.Round(places))
		floor := new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom()))
		expect(t, "Floor", floor)(d.Floor())
		if !x.IsInt() {
			floor.Add(floor, rat("1"))
		}
		expect(t, "Ceil", floor)(d.Ceil())
		expect(t, "Abs", new(big.Rat).Abs(x))(d.Abs(), true)
		expect(t, "Units", x)(event.DecimalFromUnits(d.Units()))
		if n, ok := d.Int(); ok != (x.IsInt() && x.Num().IsInt64()) || ok && n != x.Num().Int64() {
			t.Fatalf("Int: got %d, %v", n, ok)
		}
		if want, _ := x.Float64(); d.Float() != want {
			t.Fatalf("Float: got %v, want %v", d.Float(), want)
		}
		n := rapid.Int64().Draw(t, "int")
		expect(t, "DecimalFromInt", big.NewRat(n, 1))(event.DecimalFromInt(n), true)
	})
}

func FuzzParseDecimal(f *testing.F) {
	for _, text := range []string{
		"", "-", ".", "-0", "+.5", "5.", "1e3", "1E-18", "1e-19", "1e19", "1e", "1x3", "1,5", " 1", "0x10", "NaN",
		"9999999999999999999.999999999999999999", "000000000000000000001.50000000000000000000",
	} {
		f.Add(text)
	}
	number := regexp.MustCompile(`^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?0*(\d+))?$`)
	f.Fuzz(func(t *testing.T, text string) {
		d, err := event.ParseDecimal(text)
		var want error
		switch match := number.FindStringSubmatch(text); {
		case match == nil:
			want = event.ErrNotNumber
		case len(match[1]) > 3:
			return // The oracle would be slow.
		case !inRange(rat(text)):
			want = event.ErrTooLarge
		case !new(big.Rat).Mul(rat(text), rat("1e18")).IsInt():
			want = event.ErrTooManyPlaces
		}
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
		if err != nil {
			return
		}
		if plain := strings.TrimSuffix(strings.TrimRight(rat(text).FloatString(event.DecimalPlaces), "0"), "."); d.String() != plain {
			t.Fatalf("got %s, want %s", d, plain)
		}
	})
}
