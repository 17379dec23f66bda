package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
)

const (
	csvHeader  = "ID,CustomerID,Value,Time,Country,Merchant\n"
	timeLayout = "2006-01-02T15:04:05.000Z"
	// basketItems brings a nested payment to 2 KB.
	basketItems = 12
)

// appendLine appends a payment as the input's shape writes it.
func (in input) appendLine(b []byte, p payment, random *rand.Rand) []byte {
	base := 10
	if in.randomIDs {
		base = 16
	}
	id, at := "e"+strconv.FormatUint(p.id, base), p.at.Format(timeLayout)
	switch in.shape {
	case asCSV:
		return fmt.Appendf(b, "%s,C%06d,%d.%02d,%s,%s,M%04d\n", id, p.customer, p.cents/100, p.cents%100, at, p.country, p.merchant)
	case messy:
		fields := []string{
			fmt.Sprintf(`"ID": "%s"`, id), fmt.Sprintf(`"CustomerID" : "\u0043%06d"`, p.customer),
			fmt.Sprintf(`"Value":  %d.%02d `, p.cents/100, p.cents%100), fmt.Sprintf(`"Time": "%s"`, at),
			fmt.Sprintf("\"Country\":\t%q", p.country), fmt.Sprintf(`"Merchant": "\u004d%04d"`, p.merchant),
			`"Note": "\"caf\u00e9\"\n\\"`,
		}
		opening := "{ "
		for _, i := range random.Perm(len(fields)) {
			b, opening = append(append(b, opening...), fields[i]...), ", "
		}
		return append(b, " }\n"...)
	case nested:
		b = appendDetails(append(b, '{'), random)
	default:
		b = append(b, '{')
	}
	return fmt.Appendf(b, `"ID":"%s","CustomerID":"C%06d","Value":%d.%02d,"Time":"%s","Country":"%s","Merchant":"M%04d"}`+"\n",
		id, p.customer, p.cents/100, p.cents%100, at, p.country, p.merchant)
}

// appendDetails appends the fields of jobs/nested.yaml.
func appendDetails(b []byte, random *rand.Rand) []byte {
	b = fmt.Appendf(b, `"Device":{"Fingerprint":"%016x%016x","Browser":"Mozilla/5.0 (X11; Linux x86_64; rv:%d.0) Gecko/20100101",`+
		`"Place":{"Latitude":%.5f,"Longitude":%.5f,"Trusted":%t}},"Basket":[`,
		random.Uint64(), random.Uint64(), 100+random.IntN(50), 90*random.Float64(), 180*random.Float64(), random.IntN(2) == 0)
	for range basketItems {
		b = fmt.Appendf(b, `{"Code":"%012x","Title":"Article %06d of the spring catalogue","Quantity":%d,"Price":%d.%02d,"Tags":["shelf-%03d","supplier-%04d"]},`,
			random.Uint64()>>16, random.IntN(1e6), 1+random.IntN(5), random.IntN(200), random.IntN(100), random.IntN(1e3), random.IntN(1e4))
	}
	return append(b[:len(b)-1], "],"...)
}
