package main

import (
	"context"
	"encoding/json"
	"os"

	"assent/gate/agents"
	"assent/gate/replay"
	"assent/internal/period"
)

type gateReplayCmd struct {
	From    string `placeholder:"DATE" help:"Judge only calls from this day or time on."`
	To      string `placeholder:"DATE" help:"Judge only calls up to the end of this day, or before this time."`
	Project string `placeholder:"DIR" type:"path" help:"Judge only calls made in or below this folder."`
	JSON    bool   `name:"json" help:"Print the report as JSON."`
}

func (gateReplayCmd) Help() string {
	return `It reads the transcripts that ` + agents.Join(replay.Agents().Titles(), "and") + ` keep on this machine. It runs
nothing from them, sends nothing anywhere, and needs no login. It judges by the cached rules, or
else the starter's, and by the disk as it is today.

Examples:

	assent gate replay
	assent gate replay --from 2026-12-01 --project . --json`
}

func (c *gateReplayCmd) Run(ctx context.Context) error {
	from, to, err := period.Parse(c.From, c.To)
	if err != nil {
		return err
	}
	g, err := agents.OpenGate()
	if err != nil {
		return err
	}
	report, err := replay.Run(ctx, g, replay.Options{Getenv: os.Getenv, From: from, To: to, Project: c.Project})
	if err != nil {
		return err
	}
	if c.JSON {
		return json.NewEncoder(os.Stdout).Encode(report)
	}
	return report.WriteText(os.Stdout)
}
