package main

import (
	"strings"
	"testing"
	"time"

	"github.com/lake/lake/internal/storage"
)

func TestSourceAgreesWithTheModel(t *testing.T) {
	for _, name := range []string{"orders", "dedup"} {
		rows, err := newSource(workloadNamed(name))
		if err != nil {
			t.Fatal(err)
		}
		m := model{width: len(rows.columns), merge: rows.merge}
		for range 3 {
			keys := rows.pick(repeatingKeys(100, 2), 1)
			for batch := range rows.batches(keys) {
				m.write(batch, keys)
			}
		}
		if err := rows.want.expect(m.checksum()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOverlappingRequestsCountOnceInSequence(t *testing.T) {
	var requests []storage.Request
	for _, span := range [][2]int64{{0, 9}, {0, 2}, {1, 3}, {3, 5}, {6, 8}, {7, 9}} {
		requests = append(requests, storage.Request{Start: time.Unix(span[0], 0), End: time.Unix(span[1], 0)})
	}
	if got := inSequence(requests); got != 3 {
		t.Errorf("got %d, want 3", got)
	}
}

func TestReportKeepsThePartsOfEarlierRuns(t *testing.T) {
	dir := t.TempDir()
	var r *report
	for _, run := range []struct {
		workload, peer string
		scale          float64
	}{{"orders", rustName, 1}, {"wide", javaName, 0.5}, {"orders", lakeName, 1}} {
		var err error
		if r, err = loadReport(dir); err != nil {
			t.Fatal(err)
		}
		p := part{Name: run.workload, Scale: run.scale, Repeats: 3}
		p.add(workloadNamed(run.workload), []result{{"load", run.peer, []sample{{Seconds: 1.8}, {Seconds: 2}, {Seconds: 2.2}}}})
		r.put(p)
		if err := r.save(dir); err != nil {
			t.Fatal(err)
		}
	}
	want := `, scale 1, median of 3; wide: scale 0.5, median of 3.

| Seconds ± half their range | lake | java |
|---|--:|--:|
| orders load | 2 ±10% |  |
| wide load |  | 2 ±10% |
`
	if got := r.markdown(); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s\nwant it to end with\n%s", got, want)
	}
}
