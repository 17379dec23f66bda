package demo

import (
	"bytes"
	"encoding/csv"
	"fmt"

	"example.com/eddy/examples/bank"
)

type customer struct {
	id, segment        string
	cardID, cardNumber string
	home               place
	// means scales what they spend.
	means float64
}

// readCustomers reads the bank's own table, so that enrichment finds every customer.
func readCustomers() ([]*customer, error) {
	text, err := bank.Files.ReadFile("customers.csv")
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return nil, err
	}
	var customers []*customer
	for i, row := range rows[1:] {
		id, segment, city := row[0], row[1], row[3]
		customers = append(customers, &customer{
			id: id, segment: segment, home: homes[city], means: meansOf[segment],
			cardID: fmt.Sprint("K", 70001+i), cardNumber: fmt.Sprintf("400000%010d", (i+1)*7_654_321),
		})
	}
	return customers, nil
}

var meansOf = map[string]float64{"retail": 1, "premier": 1.8, "business": 2.2, "charity": 1}

type place struct {
	city, postcode      string
	latitude, longitude float64
}

var homes = map[string]place{
	"Berlin":    {"Berlin", "10115", 52.52, 13.40},
	"Hamburg":   {"Hamburg", "20095", 53.55, 9.99},
	"Munich":    {"Munich", "80331", 48.14, 11.58},
	"Cologne":   {"Cologne", "50667", 50.94, 6.96},
	"Frankfurt": {"Frankfurt", "60311", 50.11, 8.68},
	"Leipzig":   {"Leipzig", "04109", 51.34, 12.37},
}

// newHomes are where customers move to, or are said to.
var newHomes = []place{
	{city: "Bremen", postcode: "28195"}, {city: "Dortmund", postcode: "44135"},
	{city: "Nuremberg", postcode: "90402"}, {city: "Stuttgart", postcode: "70173"},
}

var farAway = []place{
	{"New York", "", 40.71, -74.01}, {"Singapore", "", 1.35, 103.82},
	{"São Paulo", "", -23.55, -46.63}, {"Sydney", "", -33.87, 151.21},
}

type merchant struct {
	name, category string
	typical        float64 // In euros.
	online         bool
}

var everydayMerchants = []merchant{
	{"Corner Market", "groceries", 24, false}, {"City Supermarket", "groceries", 46, false},
	{"Organic Grocer", "groceries", 31, false}, {"Station Bakery", "food and drink", 6, false},
	{"Coffee Bar", "food and drink", 7, false}, {"Old Town Trattoria", "food and drink", 42, false},
	{"Ring Road Fuel", "fuel", 58, false}, {"Central Pharmacy", "health", 17, false},
	{"City Transit", "transport", 9, true}, {"Online Bookshop", "books", 22, true},
	{"Fashion Outlet", "clothing", 54, true}, {"Meal Delivery", "food and drink", 27, true},
}

var dearMerchants = []merchant{
	{"Electronics Store", "electronics", 850, true}, {"Watch Boutique", "jewellery", 1100, true},
	{"Airline Tickets", "travel", 700, true}, {"Furniture House", "home", 900, true},
}

// testedMerchants take tiny payments without a second factor.
var testedMerchants = []merchant{
	{"Game Credits", "digital goods", 1, true}, {"Music Downloads", "digital goods", 1, true},
	{"Online Donations", "charity", 1, true}, {"Domain Names", "digital goods", 1, true},
}

// hourRhythm is how busy each hour of the day is, in UTC, and weekRhythm each day from Sunday.
var (
	hourRhythm = [24]float64{2, 1, 1, 1, 2, 8, 22, 38, 46, 55, 72, 90, 80, 64, 62, 76, 96, 100, 78, 52, 34, 20, 10, 4}
	weekRhythm = [7]float64{0.55, 0.95, 0.95, 1, 1.05, 1.25, 1.2}
)
