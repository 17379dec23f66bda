package main

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/eddy"
	"example.com/eddy/internal/client"
	"example.com/eddy/internal/partition"
)

// clusterFlags say which cluster is meant.
type clusterFlags struct{ eddy.Cluster }

func (f *clusterFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Brokers, "cluster", "", "keep the data in the Kafka at these `BROKERS`: host:port,… or a YAML file with a kafka connection")
	cmd.Flags().StringVar(&f.Name, "cluster-name", eddy.DefaultClusterName, "begin the cluster's topics with this `NAME`")
}

// checkCluster refuses the flags of serve that do not go with --cluster, or without it.
func (f *serveFlags) checkCluster(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch f.cluster.Secret = strings.TrimSpace(os.Getenv(tokenVariable)); {
	case f.cluster.Brokers == "" && (given("cluster") || given("cluster-name") || given("advertise") || given("cluster-ca") || given("partitions")):
		return usageError("this would run alone: give --cluster the brokers, or leave out the flags for a cluster")
	case f.cluster.Brokers == "":
	case checkPartitions(cmd, f.cluster.Partitions) != nil:
		return checkPartitions(cmd, f.cluster.Partitions)
	case len(f.cluster.Secret) < shortSecret:
		return usageError("set %s to the same admin token, of at least %d characters, on every node: they know each other by it", tokenVariable, shortSecret)
	case f.newAdminToken:
		return usageError("--new-admin-token does not go with --cluster: use `eddy token create`")
	}
	return nil
}

func checkPartitions(cmd *cobra.Command, count int) error {
	if cmd.Flags().Changed("partitions") && (count < 1 || count > partition.Max) {
		return usageError("--partitions %d: a cluster has from 1 to %d", count, partition.Max)
	}
	return nil
}

// membership settles how the other nodes reach this one, which listens at url.
func (f *serveFlags) membership(url string) (eddy.Cluster, error) {
	c := f.cluster.Cluster
	scheme, _, _ := strings.Cut(url, "://")
	if host, _, _ := net.SplitHostPort(f.listen); c.Advertise == "" && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return c, usageError("--listen %s does not say where the other nodes reach this one: give --advertise HOST:PORT", f.listen)
	} else if c.Advertise == "" {
		c.Advertise = scheme + "://" + net.JoinHostPort(host, url[strings.LastIndex(url, ":")+1:])
	} else if !strings.Contains(c.Advertise, "://") {
		c.Advertise = scheme + "://" + c.Advertise
	}
	if f.clusterCA == "" {
		return c, nil
	}
	pem, err := os.ReadFile(f.clusterCA)
	if c.Authorities = x509.NewCertPool(); err != nil || !c.Authorities.AppendCertsFromPEM(pem) {
		return c, usageError("--cluster-ca: %v", cmp.Or(err, fmt.Errorf("%s holds no certificate", f.clusterCA)))
	}
	return c, nil
}

func clusterCommand() *cobra.Command {
	var server serverFlags
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "List a cluster's nodes and partitions",
		Args:  cobra.NoArgs,
		RunE: server.connected(func(cmd *cobra.Command, c *client.Client, _ []string) error {
			cluster, err := c.Cluster(cmd.Context())
			if err != nil {
				return err
			}
			return printCluster(cmd.OutOrStdout(), cluster)
		}),
	}
	server.add(cmd)
	cmd.AddCommand(importCommand())
	return cmd
}

func printCluster(w io.Writer, cluster client.Cluster) error {
	if len(cluster.Partitions) == 0 {
		_, err := fmt.Fprintln(w, "This server runs alone.")
		return err
	}
	nodes := newColumns(w, "NODE", "STATE", "OWNS", "STANDS BY", "PROBLEM")
	for _, n := range cluster.Nodes {
		fmt.Fprintf(nodes, "%s\t%s\t%d\t%d\t%s\n", n.URL, n.State, n.Owns, n.StandsBy, n.Problem)
	}
	if err := nodes.Flush(); err != nil {
		return err
	}
	fmt.Fprintln(w)
	partitions := newColumns(w, "PARTITION", "OWNER", "STATE", "COMMIT", "STANDBY", "STATE", "BEHIND", "NOTE")
	for _, p := range cluster.Partitions {
		var notes []string
		if p.MovingTo != "" {
			notes = append(notes, "moving to "+p.MovingTo)
		}
		for _, c := range append([]client.Copy{p.Owner, p.Standby}, p.Others...) {
			if c.Problem != "" {
				notes = append(notes, c.Node+": "+c.Problem)
			}
		}
		cells := func(c client.Copy, count uint64) string {
			if c.Node == "" {
				return "-\t-\t-"
			}
			return fmt.Sprintf("%s\t%s\t%d", c.Node, c.State, count)
		}
		fmt.Fprintf(partitions, "%d\t%s\t%s\t%s\n", p.Partition, cells(p.Owner, p.Owner.Commit), cells(p.Standby, p.Standby.LagCommits), strings.Join(notes, "; "))
	}
	return partitions.Flush()
}

func importCommand() *cobra.Command {
	var f clusterFlags
	var options eddy.Options
	cmd := &cobra.Command{
		Use:     "import DATA --cluster BROKERS",
		Short:   "Make one machine's data folder the data of a new cluster",
		Long:    "Stop the server first. Its data is left as it is, and divided in a temporary folder beside it.\nAfterwards, start the cluster's nodes, each with an empty data folder.",
		Example: "  eddy cluster import /var/lib/eddy --cluster kafka-1:9092,kafka-2:9092",
		Args:    needs(1, 1),
		RunE: action(func(cmd *cobra.Command, args []string) error {
			if f.Brokers == "" {
				return usageError("give --cluster the brokers")
			} else if err := checkPartitions(cmd, f.Partitions); err != nil {
				return err
			}
			options.Data, options.Log = args[0], slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			if err := eddy.Import(cmd.Context(), options, f.Cluster); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "The cluster %s has all that %s had. Start its nodes with empty folders, and do not serve that one again.\n", f.Name, args[0])
			return err
		}),
	}
	f.add(cmd)
	cmd.Flags().IntVar(&f.Partitions, "partitions", 0, "divide the data into `N` partitions, for good (default: 16)")
	cmd.Flags().StringVar(&options.Stage, "stage", "", "use the settings that the connection has for this `STAGE`")
	return cmd
}
