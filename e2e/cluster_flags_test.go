package e2e

import (
	"path/filepath"
	"testing"
)

func TestAClustersFlagsAreRefusedBeforeTheDataIsTouched(t *testing.T) {
	t.Parallel()
	project, data := file(t, "p.yaml", payments), filepath.Join(t.TempDir(), "data")
	const broker = "127.0.0.1:1" // Each is refused before it would be dialled.
	for _, c := range []struct {
		status int
		want   string
		flags  []string
	}{
		{2, "would run alone", []string{"--cluster", ""}},
		{2, "would run alone", []string{"--cluster-name", "fraud"}},
		{2, "would run alone", []string{"--advertise", "127.0.0.1:1"}},
		{2, "would run alone", []string{"--partitions", "4"}},
		{2, "from 1 to 256", []string{"--cluster", broker, "--partitions", "0"}},
		{2, "from 1 to 256", []string{"--cluster", broker, "--partitions", "257"}},
		{2, "eddy token create", []string{"--cluster", broker, "--new-admin-token"}},
		{2, "holds no certificate", []string{"--cluster", broker, "--cluster-ca", project}},
		{1, "cannot rebuild", []string{"--cluster", broker, "--rebuild"}},
		{1, "cannot be advertised", []string{"--cluster", broker, "--advertise", "http://127.0.0.1:1/eddy"}},
		{1, "cannot be a cluster's name", []string{"--cluster", broker, "--cluster-name", "a.b"}},
		{1, "must have one connection", []string{"--cluster", project}},
		{1, "host:port", []string{"--cluster", "kafka://" + broker}},
	} {
		start(t, serveCommand(t, project, data, c.flags...)).ends(c.status, c.want)
	}
	short := serveCommand(t, project, data, "--cluster", broker)
	short.Env = append(short.Env, "EDDY_TOKEN=short")
	start(t, short).ends(2, "at least 16 characters")
	start(t, eddy(t, "cluster", "import", data)).ends(2, "give --cluster")
	start(t, eddy(t, "cluster", "import", data, "--cluster", broker)).ends(1, "not a data folder")
	wantUntouched(t, data)
}
