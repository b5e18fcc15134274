// Command funnel is aggsvc with three additions to its SQL: calendar-month windows, a funnel aggregate and a scalar function.
//
//	go run ./examples/funnel try -c examples/funnel/job.yaml --input events=examples/funnel/events.csv
package main

import (
	"fmt"
	"net/url"
	"strings"

	"aggsvc"
	"aggsvc/aggregate"
	"aggsvc/column"
	"aggsvc/expr"
	"aggsvc/windows"
)

var extensions = aggsvc.Extensions{
	Windows:    []windows.Definition{monthly},
	Aggregates: []aggregate.Definition{funnel},
	Functions:  []expr.Function{site},
}

func main() { aggsvc.Main(extensions) }

var text = column.Of(column.String)

// site is SITE(url). A row for which it fails is a dead letter.
var site = expr.Function{
	Name: "SITE", Signature: "SITE(url)", Doc: "The host of a URL, in lower case and without www.",
	Bind: expr.Takes(text).Returns(text, func(c *expr.Call, row int) error {
		address, err := url.Parse(string(c.Args[0].Bytes(row)))
		if err != nil {
			return fmt.Errorf("%w; filter out the rows that hold no URL", err)
		}
		c.Out.AppendBytes([]byte(strings.TrimPrefix(strings.ToLower(address.Hostname()), "www.")))
		return nil
	}),
}
