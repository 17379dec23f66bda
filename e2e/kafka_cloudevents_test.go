//go:build servers

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/cloudevents/sdk-go/protocol/kafka_sarama/v2"
	"github.com/cloudevents/sdk-go/v2/binding"
	cloudevent "github.com/cloudevents/sdk-go/v2/event"
)

func withTheCloudEventsSDK(t *testing.T, b *broker) {
	b.create(t, "cloud-in", 1)
	b.create(t, "cloud-out", 1)
	s := b.serve(t, relay(t, plainConnection, "cloud", "cloudevents"), t.TempDir())
	config := sarama.NewConfig()
	config.Version, config.Consumer.IsolationLevel = sarama.V3_6_0_0, sarama.ReadCommitted
	sender, err := kafka_sarama.NewSender([]string{b.address()}, config, "cloud-in")
	must(t, err)
	defer sender.Close(t.Context())
	consumer, err := sarama.NewConsumer([]string{b.address()}, config)
	must(t, err)
	defer consumer.Close()
	answers, err := consumer.ConsumePartition("cloud-out", 0, sarama.OffsetOldest)
	must(t, err)
	defer answers.Close()

	for n, mode := range []func(context.Context) context.Context{binding.WithForceBinary, binding.WithForceStructured} {
		id, data := fmt.Sprint("sent-", n), fmt.Sprintf(`{"N":%d,"Amount":9007199254740993.01}`, n)
		sent := cloudevent.New()
		sent.SetID(id)
		sent.SetType("In")
		sent.SetSource("/core/ledger")
		sent.SetTime(time.Date(2025, time.March, 1, 9, 30, 0, 123456789, time.UTC))
		sent.SetExtension("branch", "Köln 7")
		must(t, sent.SetData(cloudevent.ApplicationJSON, json.RawMessage(data)))
		must(t, sender.Send(mode(t.Context()), binding.ToMessage(&sent)))

		eventually(t, "the answer to "+id, func() bool { return len(answers.Messages()) > 0 })
		answer, err := binding.ToEvent(t.Context(), kafka_sarama.NewMessageFromConsumerMessage(<-answers.Messages()))
		must(t, err)
		must(t, answer.Validate())
		wantEqual(t, "the answer", [...]string{answer.Type(), answer.Source(), answer.Subject(), answer.DataMediaType(), string(answer.Data())},
			[...]string{"Out", "Relay", fmt.Sprint(n), cloudevent.ApplicationJSON, data})

		var found struct {
			Events []struct {
				Source, Time string
				Context      map[string]string
			}
		}
		s.get("/v1/events?event=test:In&externalId="+id, &found)
		if len(found.Events) != 1 {
			t.Fatalf("%s was stored %d times", id, len(found.Events))
		}
		stored := found.Events[0]
		wantEqual(t, "what was stored", [...]string{stored.Source, stored.Time, stored.Context["branch"]},
			[...]string{"/core/ledger", "2025-03-01T09:30:00.123456789Z", "Köln 7"})
	}
}
