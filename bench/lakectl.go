package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
)

// lakectlPeer runs a whole lakectl process, with default settings, for each commit, scan and compaction.
type lakectlPeer struct {
	settings  *settings
	data      *dataset
	extension string // of its input files
}

func startLakectl(extension string) func(*settings, *dataset) (peer, error) {
	return func(s *settings, d *dataset) (peer, error) { return &lakectlPeer{s, d, extension}, buildLakectl(s) }
}

// buildLakectl builds as a release does, once for a run.
func buildLakectl(s *settings) error {
	if s.built {
		return nil
	}
	build := exec.Command("go", "build", "-tags", "disable_grpc_modules", "-o", s.cached("lakectl"), "./cmd/lakectl")
	build.Dir = s.root
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build lakectl: %w\n%s", err, output)
	}
	s.built = true
	return nil
}

func (p *lakectlPeer) hold(s *stage) (err error) {
	if s.inputs == nil {
		return nil
	}
	pyarrow, err := startPython(p.settings, floorName)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pyarrow.Close()) }()
	for _, in := range s.inputs {
		file, err := in.arrowFile()
		if err != nil {
			return err
		}
		if err := pyarrow.Call("convert", args{"file": file, "to": in.name + p.extension}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (p *lakectlPeer) output() string { return filepath.Join(p.data.dir, "stdout") }

func (p *lakectlPeer) command(arguments ...string) (sample, error) {
	return measureProcess(p.output(), p.settings.cached("lakectl"), arguments...)
}

func (p *lakectlPeer) create(table string) error {
	_, err := p.command("create", table, "--ddl", p.data.lakeDDL())
	return err
}

func (p *lakectlPeer) run(table string, s *stage) (total sample, err error) {
	switch s.action {
	case scan:
		total, read, err := p.scan(table)
		total.rows = read.rows
		return total, err
	case compact:
		return p.command("compact", table, "--full")
	default:
		for _, in := range s.inputs {
			one, err := p.command("write", table, in.name+p.extension)
			if err != nil {
				return total, err
			}
			total.Seconds += one.Seconds
			total.CPUSeconds += one.CPUSeconds
			total.PeakBytes = max(total.PeakBytes, one.PeakBytes)
		}
		return total, nil
	}
}

func (p *lakectlPeer) scan(table string) (sample, checksum, error) {
	took, err := p.command("scan", table, "--format", "arrow")
	if err != nil {
		return sample{}, checksum{}, err
	}
	read, err := checksumOfArrow(p.output())
	return took, read, err
}

func (p *lakectlPeer) verify(table string) (checksum, error) {
	_, read, err := p.scan(table)
	return read, err
}

func (p *lakectlPeer) Close() error { return nil }
