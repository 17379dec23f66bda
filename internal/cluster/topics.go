package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/eddy/internal/kafka"
	"example.com/eddy/internal/partition"
)

const (
	// answerTimeout bounds a question to the brokers.
	answerTimeout = 10 * time.Second
	safeReplicas  = 3
)

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,199}$`)

// topics are a cluster's own. Each has as many partitions as the cluster, and only Eddy removes from them.
type topics struct {
	dial kafka.Dialer
	// journal has the commits, checkpoints the strategies' state, and snapshots whole data folders.
	journal, checkpoints, snapshots string
	journalID                       string
	partitions                      int
	// imported says that no import can be unfinished any more.
	imported atomic.Bool
	client   *kgo.Client
	admin    *kadm.Client
}

func openTopics(ctx context.Context, c Config) (*topics, error) {
	if !validName.MatchString(c.Name) {
		return nil, fmt.Errorf("%q cannot be a cluster's name: use letters, digits, - and _", c.Name)
	}
	if c.Partitions < 0 || c.Partitions > partition.Max {
		return nil, fmt.Errorf("a cluster cannot have %d partitions: give it from 1 to %d", c.Partitions, partition.Max)
	}
	client, err := c.Dial(context.WithoutCancel(ctx))
	if err != nil {
		return nil, err
	}
	t := &topics{
		dial: c.Dial, journal: c.Name + ".journal", checkpoints: c.Name + ".checkpoints", snapshots: c.Name + ".snapshots",
		client: client, admin: kadm.NewClient(client),
	}
	ctx, cancel := context.WithTimeout(ctx, 3*answerTimeout)
	defer cancel()
	for _, name := range []string{t.snapshots, t.checkpoints, t.journal} {
		if t.journalID, err = t.ensure(ctx, name, c); err != nil {
			client.Close()
			return nil, fmt.Errorf("the topic %s: %w", name, err)
		}
	}
	return t, nil
}

func (t *topics) close() { t.client.Close() }

// needed are the settings without which Kafka would lose commits, or their order in time.
var needed = map[string]string{
	"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1",
	"message.timestamp.type": "CreateTime", "unclean.leader.election.enable": "false",
}

// ensure returns a topic's id, after creating it if it is missing. The first one settles how many partitions there are.
func (t *topics) ensure(ctx context.Context, name string, c Config) (id string, err error) {
	for created := false; ; sleep(ctx, retryPause/2) { // Brokers hear of a new one a moment later.
		metadata, err := t.admin.Metadata(ctx, name)
		if err != nil {
			return "", err
		}
		topic := metadata.Topics[name]
		count := len(topic.Partitions)
		switch {
		case errors.Is(topic.Err, kerr.UnknownTopicOrPartition) && !created:
			if created, err = true, t.create(ctx, name, cmp.Or(t.partitions, c.Partitions, DefaultPartitions), min(len(metadata.Brokers), safeReplicas)); err != nil {
				return "", fmt.Errorf("it is missing, and cannot be created: %w", err)
			}
			continue
		case kerr.IsRetriable(topic.Err) || topic.Err == nil && created && slices.ContainsFunc(topic.Partitions.Sorted(), leaderless):
			continue
		case topic.Err != nil:
			return "", topic.Err
		case count > partition.Max:
			return "", fmt.Errorf("it has %d partitions, and a cluster at most %d: if it is not Eddy's, give the cluster another name", count, partition.Max)
		case t.partitions != 0 && count != t.partitions:
			return "", fmt.Errorf("it has %d partitions, and %s has %d: if it is not Eddy's, give the cluster another name", count, t.snapshots, t.partitions)
		case c.Partitions != 0 && count != c.Partitions:
			return "", fmt.Errorf("the cluster %s has %d partitions for good, not %d: give a new cluster another name, or join this one without --partitions", c.Name, count, c.Partitions)
		}
		t.partitions = count
		if replicas := len(topic.Partitions[0].Replicas); replicas < safeReplicas && name == t.journal {
			c.Log.Warn("the cluster's topics have too few replicas to outlive a broker's disk", "replicas", replicas, "want", safeReplicas)
		}
		if err := t.checkSettings(ctx, name, len(topic.Partitions[0].Replicas)); !kerr.IsRetriable(err) {
			return topic.ID.String(), err
		}
	}
}

func leaderless(p kadm.PartitionDetail) bool { return p.Leader < 0 }

func (t *topics) create(ctx context.Context, name string, partitions, replicas int) error {
	settings := map[string]*string{
		"min.insync.replicas": new(strconv.Itoa(min(replicas, 2))),
		"max.message.bytes":   new(strconv.Itoa(2 * maxPartBytes)),
		// Kafka frees only whole segments.
		"segment.bytes": new(strconv.Itoa(128 << 20)), "segment.ms": new(strconv.FormatInt((24 * time.Hour).Milliseconds(), 10)),
	}
	if replicas == 1 { // No other broker has what this one has not written.
		settings["flush.messages"] = new("1")
	}
	for key, value := range needed {
		settings[key] = &value
	}
	_, err := t.admin.CreateTopic(ctx, int32(partitions), int16(replicas), settings, name)
	if errors.Is(err, kerr.TopicAlreadyExists) {
		return nil
	}
	return err
}

func (t *topics) checkSettings(ctx context.Context, name string, replicas int) error {
	described, err := t.admin.DescribeTopicConfigs(ctx, name)
	if err != nil {
		return err
	}
	topic, err := described.On(name, nil)
	for _, c := range topic.Configs {
		want, is := needed[c.Key]
		if c.Key == "min.insync.replicas" && c.MaybeValue() == "1" && replicas >= safeReplicas {
			want, is = "2", true
		}
		if is && c.MaybeValue() != want {
			return fmt.Errorf("its %s is %s, with which Kafka could lose events: make it %s", c.Key, c.MaybeValue(), want)
		}
	}
	return cmp.Or(err, topic.Err)
}
