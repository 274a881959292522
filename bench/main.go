// Command bench times lake beside its peers on the same rows, checks every
// result, and reports the ratios beside their targets. Start it with bench/run,
// which installs the peers.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lake/lake/internal/javadriver"
)

type settings struct {
	workloads []workload
	peers     []peerDef
	scale     float64
	repeats   int
	javaHeap  string
	profiles  string
	root      string
	dir, out  string
}

// cached names something that bench/run installs.
func (s *settings) cached(path ...string) string {
	return filepath.Join(s.root, ".cache", "bench", filepath.Join(path...))
}

func main() {
	log.SetFlags(0)
	var err error
	if len(os.Args) > 3 && os.Args[1] == launchCommand {
		err = launch(os.Args[2], os.Args[3], os.Args[4:])
	} else {
		err = benchmark()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func benchmark() error {
	s, err := parseFlags()
	if err != nil {
		return err
	}
	r := report{Platform: runtime.GOOS + "/" + runtime.GOARCH, Cores: runtime.NumCPU(), Scale: s.scale, Repeats: s.repeats}
	for _, w := range s.workloads {
		results, failure := runWorkload(s, &w)
		r.add(&w, results)
		err = errors.Join(err, failure)
	}
	fmt.Print(r.markdown())
	return errors.Join(err, r.save(s.out))
}

func parseFlags() (s *settings, err error) {
	s = &settings{workloads: workloads, peers: peers}
	if s.root, err = javadriver.RepositoryRoot(); err != nil {
		return nil, err
	}
	subsetFlag("workloads", &s.workloads, func(w workload) string { return w.name })
	subsetFlag("peers", &s.peers, func(p peerDef) string { return p.name })
	flag.Float64Var(&s.scale, "scale", 1, "multiply the rows by this `factor`")
	flag.IntVar(&s.repeats, "repeats", 3, "timed `rounds`, after one that is discarded")
	flag.StringVar(&s.javaHeap, "java-heap", "8g", "the warm JVM's heap `size`")
	flag.StringVar(&s.profiles, "cpuprofile", "", "write a CPU profile of each of lake's steps into this `directory`")
	flag.StringVar(&s.dir, "dir", s.cached("tables"), "`directory` for tables and inputs while they are in use")
	flag.StringVar(&s.out, "out", s.cached("results"), "`directory` for results.md, results.json and results.svg")
	flag.Parse()
	if flag.NArg() > 0 || s.scale <= 0 || s.repeats < 1 {
		return nil, errors.New("bench takes only flags, a scale above 0 and at least one repeat; see -help")
	}
	if s.dir, err = filepath.Abs(s.dir); err != nil {
		return nil, err
	}
	return s, os.MkdirAll(s.dir, 0o750)
}

// subsetFlag declares a flag that narrows items to those it names.
func subsetFlag[T any](flagName string, items *[]T, nameOf func(T) string) {
	all := *items
	var names []string
	for _, item := range all {
		names = append(names, nameOf(item))
	}
	flag.Func(flagName, "run only these `names`, of "+strings.Join(names, ","), func(value string) error {
		*items = nil
		for name := range strings.SplitSeq(value, ",") {
			i := slices.Index(names, name)
			if i < 0 {
				return fmt.Errorf("%q is none of %s", name, strings.Join(names, ", "))
			}
			*items = append(*items, all[i])
		}
		return nil
	})
}
