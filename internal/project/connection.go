package project

// Connection is a connection document. Every ${NAME} in it is still as written.
type Connection struct {
	Document
	Endpoint
	// Stages are whole endpoints of the same kind: a stage's keys over the connection's own.
	Stages map[string]Endpoint
}

// Endpoint is what a connection reaches. Exactly one is set, unless the connection is Broken.
type Endpoint struct {
	Kafka    *Kafka
	HTTP     *HTTP
	Postgres *Postgres
}

// Type returns kafka, http or postgres, or "" if none is set.
func (e Endpoint) Type() string {
	switch {
	case e.Kafka != nil:
		return "kafka"
	case e.HTTP != nil:
		return "http"
	case e.Postgres != nil:
		return "postgres"
	}
	return ""
}

// Kafka is a Kafka cluster.
type Kafka struct {
	Brokers []Text
	TLS     *TLS // Nil for plain text.
	SASL    *SASL
}

// TLS names PEM files. Without CA, the system's authorities are trusted.
type TLS struct{ CA, Cert, Key Text }

// SASL is how to sign in to Kafka.
type SASL struct{ Mechanism, Username, Password Text }

// HTTP is a web service.
type HTTP struct {
	URL, Secret Text
	Headers     []Named
}

// Postgres is a PostgreSQL database.
type Postgres struct{ URL Text }

// Topic is a topic document.
type Topic struct {
	Document
	Binding
	// Stages are whole bindings: a stage's keys over the topic's own.
	Stages map[string]Binding
}

// Binding says where a topic's records are and how they are written.
type Binding struct {
	Connection    Text
	Topic, Format Text // Each Value has its default.
	Partitions    int  // The broker's default, if 0.
	Retention     Duration
	StartLatest   bool
}
