package registry

import (
	"maps"
	"slices"
	"strings"

	"example.com/eddy/internal/node"
	"example.com/eddy/internal/project"
	"example.com/eddy/internal/threeway"
)

// folderRecord is where the server's own folder stood at the last start. That folder may be read only.
type folderRecord struct {
	Format int
	threeway.SyncRecord
}

func ownRecord(n *node.Node) (record threeway.SyncRecord, err error) {
	err = eachMemo(n, folderMemo, func(r *folderRecord) bool { record = r.SyncRecord; return false })
	return record, err
}

// compare judges every definition that the folder, its records or the server know of.
func compare(n *node.Node, c threeway.Checkout, own threeway.SyncRecord, caller string) (standings []threeway.Standing, err error) {
	var records []threeway.SyncRecord
	if record, has := c.Records[n.Identity()]; has {
		records = append(records, record)
	}
	if own.Place == c.Place {
		records = append(records, own)
	}
	names := slices.Collect(maps.Keys(c.Texts))
	for _, v := range n.Edition().Contents {
		names = append(names, v.Kind+" "+v.Name)
	}
	for _, record := range records {
		names = slices.AppendSeq(names, maps.Keys(record.Bases))
	}
	slices.Sort(names)
	for _, definition := range slices.Compact(names) {
		kind, name, _ := strings.Cut(definition, " ")
		var history []threeway.Past
		err := eachVersion(n, kind, name, func(v Version, d project.Definition) {
			history = append(history, threeway.Past{Text: threeway.TextOf(d), Author: v.Author, FromFiles: v.FromFiles})
		})
		if err != nil {
			return nil, err
		}
		s := threeway.Judge(history, c.Texts[definition], c.Evidence(records, definition, caller))
		s.Kind, s.Name = kind, name
		standings = append(standings, s)
	}
	return standings, nil
}

// Compare says how a folder stands to the server. With rows, the tables that the server has changed come with their files.
func (r *Registry) Compare(by node.Token, c threeway.Checkout, rows bool) (threeway.FolderComparison, error) {
	live, err := r.committed()
	if err != nil {
		return threeway.FolderComparison{}, err
	}
	own, err := ownRecord(r.node)
	if err != nil {
		return threeway.FolderComparison{}, err
	}
	standings, err := compare(r.node, c, own, by.Name)
	for i, s := range standings {
		pulled := rows && s.Kind == "table" && (s.Changed == threeway.Server || s.Changed == threeway.Both)
		if t := live.Project.Table(s.Name); pulled && t != nil && t.File.Set() && threeway.TextOf(t.Definition()) == s.LatestText {
			if text, ok := t.FileText(); ok {
				standings[i].File = &text
			}
		}
	}
	return threeway.FolderComparison{Server: r.node.Identity(), Standings: append([]threeway.Standing{}, standings...)}, err
}
