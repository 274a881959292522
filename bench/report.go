package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type report struct {
	Platform string       `json:"platform"`
	Cores    int          `json:"cores"`
	Scale    float64      `json:"scale"`
	Repeats  int          `json:"repeats"`
	Steps    []stepReport `json:"steps"`
	Verdicts []verdict    `json:"targets"`
}

type stepReport struct {
	Name  string    `json:"name"`
	Peers []summary `json:"peers"`
}

// A summary holds the medians of a peer's samples, but the highest peak of memory.
type summary struct {
	Peer string `json:"peer"`
	sample
	// Spread is the range of the times as a fraction of their median.
	Spread  float64  `json:"spread"`
	Samples []sample `json:"samples"`
}

// A verdict sets a figure beside its target.
type verdict struct {
	Step     string  `json:"step"`
	Measure  string  `json:"measure"`
	Unit     string  `json:"unit"`
	Measured float64 `json:"measured"`
	Target   float64 `json:"target"`
	Met      bool    `json:"met"`
}

func summarize(r result) summary {
	var seconds, cpu, disk []float64
	s := summary{Peer: r.Peer, Samples: r.Samples}
	for _, one := range r.Samples {
		seconds, cpu, disk = append(seconds, one.Seconds), append(cpu, one.CPUSeconds), append(disk, float64(one.DiskBytes))
		s.PeakBytes = max(s.PeakBytes, one.PeakBytes)
	}
	s.Seconds, s.CPUSeconds, s.DiskBytes = median(seconds), median(cpu), int64(median(disk))
	s.Spread = (slices.Max(seconds) - slices.Min(seconds)) / s.Seconds
	return s
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (r *report) add(w *workload, results []result) {
	for _, st := range w.steps {
		sr := stepReport{Name: w.name + " " + st.name}
		for _, res := range results {
			if res.Step == st.name {
				sr.Peers = append(sr.Peers, summarize(res))
			}
		}
		if sr.Peers != nil {
			r.Steps = append(r.Steps, sr)
			r.Verdicts = append(r.Verdicts, sr.judge(st)...)
		}
	}
}

// judge leaves out a target unless its peer and all its rivals ran.
func (sr stepReport) judge(st step) (verdicts []verdict) {
	byPeer := map[string]summary{}
	for _, s := range sr.Peers {
		byPeer[s.Peer] = s
	}
	for _, t := range st.targets {
		figure, relation := func(name string) float64 { return byPeer[name].Seconds }, "faster"
		if t.bytes {
			figure, relation = func(name string) float64 { return float64(byPeer[name].DiskBytes) }, "smaller on disk"
		}
		best := t.rivals[0]
		for _, rival := range t.rivals {
			if figure(rival) < figure(best) {
				best = rival
			}
		}
		if figure(t.peer) > 0 && figure(best) > 0 {
			ratio := figure(best) / figure(t.peer)
			measure := fmt.Sprintf("%s %s than %s", t.peer, relation, best)
			verdicts = append(verdicts, verdict{sr.Name, measure, "×", ratio, t.ratio, ratio >= t.ratio})
		}
	}
	for _, name := range []string{lakectlName, csvName} {
		if peak, limit := byPeer[name].PeakBytes, st.action.memoryLimit(); peak > 0 {
			verdicts = append(verdicts, verdict{sr.Name, name + " peak memory", " MB", megabytes(peak), megabytes(limit), peak <= limit})
		}
	}
	return verdicts
}

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }

func (r *report) caption() string {
	return fmt.Sprintf("%s, %d cores, scale %g, median of %d", r.Platform, r.Cores, r.Scale, r.Repeats)
}

func (r *report) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s. Spread is the slowest less the fastest, over the median. "+
		"Peak memory is resident; except for lakectl it includes the input rows, and for Java a heap sized for speed.\n\n", r.caption())
	b.WriteString("| Step | Peer | Seconds | Spread | CPU seconds | MB on disk | Peak MB |\n|---|---|--:|--:|--:|--:|--:|\n")
	for _, sr := range r.Steps {
		for _, s := range sr.Peers {
			fmt.Fprintf(&b, "| %s | %s | %.3f | %.0f%% | %.2f | %.1f | %.0f |\n",
				sr.Name, s.Peer, s.Seconds, 100*s.Spread, s.CPUSeconds, megabytes(s.DiskBytes), megabytes(s.PeakBytes))
		}
	}
	b.WriteString("\n| Step | Measure | Measured | Target | |\n|---|---|--:|--:|---|\n")
	for _, v := range r.Verdicts {
		outcome := "**missed**"
		if v.Met {
			outcome = "met"
		}
		fmt.Fprintf(&b, "| %s | %s | %.2f%s | %g%s | %s |\n", v.Step, v.Measure, v.Measured, v.Unit, v.Target, v.Unit, outcome)
	}
	return b.String()
}

func (r *report) save(dir string) error {
	figures, err := json.MarshalIndent(r, "", "  ")
	if err := errors.Join(err, os.MkdirAll(dir, 0o750)); err != nil {
		return err
	}
	for name, content := range map[string]string{"results.md": r.markdown(), "results.json": string(figures), "results.svg": r.chart()} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return err
}
