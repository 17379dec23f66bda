//go:build servers

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var recordID = regexp.MustCompile(`"id":"[0-9a-f]{8}-[0-9a-f]{4}-[1-8][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"`)

// wantWorkbench compares whole records, in any order. Each must have a UUID of its own in the place of UUID.
func wantWorkbench(t *testing.T, records []string, want ...string) {
	t.Helper()
	ids, got := map[string]bool{}, make([]string, len(records))
	for i, r := range records {
		ids[recordID.FindString(r)], got[i] = true, recordID.ReplaceAllString(r, `"id":UUID`)
	}
	wantEqual(t, "different ids", len(ids), len(records))
	wantEqual(t, "the records", strings.Join(slices.Sorted(slices.Values(got)), "\n"), strings.Join(slices.Sorted(slices.Values(want)), "\n"))
}

func betweenNamespaces(t *testing.T, b *broker) {
	s := b.serve(t, "examples/workbench-internal", t.TempDir())
	s.post("accounts:Requested", `{"customer": "c1", "country": "FR"}`)
	b.await(t, "accounts", 2)

	// This one is behind our own in the partition, so ours has been read back once it is answered.
	b.write(t, "accounts", `{"type": "accounts:Opened_Payload", "id": "5b0e2c1a-7d44-4f6e-8a39-c2d1e0f4a7b8", "customer": "c2", "country": "DE"}`,
		"-k", "accounts:Opened")
	wantWorkbench(t, slices.Delete(b.await(t, "accounts", 4), 2, 3),
		`accounts:Opened {"type":"accounts:Opened_Payload","id":UUID,"customer":"c1","country":"FR"}`,
		`kyc:CheckDue {"type":"kyc:CheckDue_Payload","id":UUID,"customer":"c1","enhanced":true}`,
		`kyc:CheckDue {"type":"kyc:CheckDue_Payload","id":UUID,"customer":"c2","enhanced":false}`)
	wantEqual(t, "accounts opened", reconciled(s, "accounts:Opened"), tally{Received: 2, Accepted: 2})
}

func betweenTwoServers(t *testing.T, b *broker) {
	publisher, data := b.serve(t, "examples/workbench-publisher", t.TempDir()), t.TempDir()
	subscriber := b.serve(t, "examples/workbench-subscriber", data)
	publisher.post("dom1:Transfer", `{"account": "a", "sequence": 9007199254740993, "amount": 1234567890123456789.1}`)
	subscriber.reaches(1, "events", "dom1:Booked", "accepted")

	subscriber.kill()
	publisher.post("dom1:Transfer", `{"account": "a", "sequence": 9007199254740995, "amount": 0.000000000000000002}`)
	subscriber = b.serve(t, "examples/workbench-subscriber", data)
	subscriber.reaches(2, "events", "dom1:Booked", "accepted")
	wantEqual(t, "the last booking", string(subscriber.events("event=dom1:Booked")[1].Data),
		`{"account":"a","sequence":9007199254740995,"balance":1234567890123456789.100000000000000002}`)
	wantEqual(t, "events taken", reconciled(subscriber, "dom1:Eve1"), tally{Received: 2, Accepted: 2})
}

func withOutsideSystems(t *testing.T, b *broker) {
	const id = "7f3d2a90-1c4b-4e8f-b6a5-09d8c7e6f512"
	const event = `{"type": "dom1:Event1_Payload", "id": "` + id + `", "customer": "c1", "amount": 12.5}`
	s := b.serve(t, "examples/workbench-external", t.TempDir())
	b.write(t, "inbound", `{"type": "dom2:Other_Payload", "for": "another service"}`, "-k", "dom2:Other")
	b.write(t, "inbound", event+"\n"+event, "-k", "dom1:Event1")
	b.write(t, "legacy", `{"customer": "c2", "amount": 7}`, "-k", "any key at all")

	wantWorkbench(t, b.await(t, "outbound", 2),
		`procs:Testeve {"type":"procs:Testeve_Payload","id":UUID,"title":"Money received","message":"c1 paid in 12.5"}`,
		`procs:Testeve {"type":"procs:Testeve_Payload","id":UUID,"title":"Money received","message":"c2 paid in 7"}`)
	s.reaches(1, "events", "dom1:Event1", "duplicate")
	wantEqual(t, "the external id", s.events("event=dom1:Event1&status=accepted")[0].ExternalID, id)
	wantEqual(t, "rejected events", len(s.events("status=rejected")), 0)
}
