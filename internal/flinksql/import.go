// Package flinksql turns a Flink SQL script into a job file.
//
// Invariants:
//  1. Every option, SET and statement is mapped, listed as dropped, or refused (TestImport).
//  2. What would change the rows that are read is refused, not dropped (TestRefusals).
//  3. No secret of the script reaches the job, the dropped list or an error
//     (TestSecretsBecomeVariables, TestCredentialsInARegistrysAddress).
//  4. The job passes the checks of package config (FuzzImport).
//
// A query keeps its own text, comments included. Printing it from its tree was
// rejected because people must recognise and maintain the result.
package flinksql

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"aggsvc/internal/config"
	"aggsvc/internal/sql"
)

// Dropped is something in the script that the job file does not carry over.
type Dropped struct {
	Place   config.Place
	Setting string // its key or name, never its value
	Reason  string
}

func (d Dropped) String() string { return fmt.Sprintf("%s: %s: %s", d.Place, d.Setting, d.Reason) }

// Import converts a script, whose file name places errors and names the application.
// It returns the job file and what was dropped, in script order. Errors are *config.Error.
func Import(name string, script []byte) (job []byte, dropped []Dropped, err error) {
	im := &importer{name: name, tables: map[string]*table{}, views: map[string]*view{}, settings: options{}, variables: map[string]bool{}}
	if job, err = im.convert(script); err == nil {
		return job, im.allDropped(), nil
	}
	var inScript *sql.Error
	if errors.As(err, &inScript) {
		return nil, nil, im.place(inScript.Pos).Errorf("%s", inScript.Message)
	}
	return nil, nil, config.Place{File: name}.Errorf("%w", err)
}

type importer struct {
	name      string
	job       jobFile
	tables    map[string]*table
	views     map[string]*view
	inserts   []insert
	settings  options   // the SETs so far
	written   []*option // every option and SET of the script
	dropped   []Dropped
	variables map[string]bool // that stand for the script's secrets
}

// insert is an INSERT with the settings that were in force for it.
type insert struct {
	*sql.Insert
	settings options
}

type view struct {
	*sql.CreateView
	read bool
	zone string // in which it was first read
}

func (im *importer) place(at sql.Node) config.Place {
	return config.Place{File: im.name, Line: at.Position().Line, Column: at.Position().Column}
}

func (im *importer) drop(at sql.Node, setting, reason string) {
	im.dropped = append(im.dropped, Dropped{im.place(at), setting, reason})
}

func (im *importer) convert(script []byte) ([]byte, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(script))
	if err != nil {
		return nil, fmt.Errorf("%w; save the script as UTF-8", err)
	}
	statements, err := sql.ParseScript(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if err != nil {
		return nil, err
	}
	for _, statement := range statements {
		if err := im.declare(statement); err != nil {
			return nil, err
		}
	}
	if len(im.inserts) == 0 {
		return nil, errors.New("the script has no INSERT INTO or SELECT, so there is nothing to run; add one")
	}
	if err := im.applyJobSettings(im.inserts[0].settings); err != nil {
		return nil, err
	}
	for _, in := range im.inserts {
		if err := im.addInsert(in); err != nil {
			return nil, err
		}
	}
	if err := im.refuseFeedback(); err != nil {
		return nil, err
	}
	return im.render()
}

// refuseFeedback finds a topic that the job would both write and read.
func (im *importer) refuseFeedback() error {
	for _, source := range im.job.Sources {
		for _, query := range im.job.Queries {
			if sink := query.entry.Sink; sink != nil && sink.Topic == source.entry.Topic {
				return sql.Errorf(im.tables[source.name], "the script both writes and reads the topic %q, which one job cannot; "+
					"make that INSERT's query a view and read the view, or split the script in two", sink.Topic)
			}
		}
	}
	return nil
}

// declare takes in one statement.
func (im *importer) declare(statement sql.Statement) error {
	switch s := statement.(type) {
	case *sql.Set:
		im.settings[s.Key] = im.newOption(s.Option, "")
	case *sql.CreateTable:
		return im.declareTable(s)
	case *sql.CreateView:
		if err := im.checkNewName(s, s.Name); err != nil {
			return err
		}
		im.views[s.Name] = &view{CreateView: s}
	case *sql.Insert:
		im.inserts = append(im.inserts, insert{s, maps.Clone(im.settings)})
	case *sql.Other:
		return im.declareOther(s)
	}
	return nil
}

func (im *importer) checkNewName(at sql.Node, name string) error {
	if im.tables[name] != nil || im.views[name] != nil {
		return sql.Errorf(at, "%q is created twice, and a job has one namespace; rename or remove one", name)
	}
	return nil
}

func (im *importer) declareOther(s *sql.Other) error {
	switch s.Kind {
	case "ALTER", "RESET", "UPDATE", "DELETE", "TRUNCATE", "REPLACE", "CREATE MATERIALIZED":
		return sql.Errorf(s, "%s cannot be imported; write what it leads to with CREATE TABLE, SET and INSERT INTO", s.Kind)
	case "CREATE FUNCTION", "ADD", "LOAD":
		im.drop(s, s.Kind, "aggsvc runs no Java or Python; use a built-in function, or register yours in Go")
	case "USE", "CREATE CATALOG", "CREATE DATABASE":
		im.drop(s, s.Kind, "a job has no catalogs or databases; a table is known by the last part of its name")
	default:
		im.drop(s, s.Kind, "it defines no part of a job")
	}
	return nil
}

// allDropped adds whatever no step has used to what the steps dropped themselves.
func (im *importer) allDropped() []Dropped {
	for name, t := range im.tables {
		if !t.read && !t.written && !t.copied {
			im.drop(t, "table "+name, "no INSERT reads or writes it")
		}
	}
	for name, v := range im.views {
		if !v.read {
			im.drop(v, "view "+name, "no INSERT reads it")
		}
	}
	for _, o := range im.written {
		if !o.used && (o.table == "" || o.offered) {
			im.drop(o, o.label(), cmp.Or(o.reason, whyDropped(o)))
		}
	}
	slices.SortFunc(im.dropped, func(a, b Dropped) int {
		return cmp.Or(cmp.Compare(a.Place.Line, b.Place.Line), cmp.Compare(a.Place.Column, b.Place.Column),
			cmp.Compare(a.Setting, b.Setting), cmp.Compare(a.Reason, b.Reason))
	})
	return slices.Compact(im.dropped)
}
