package maintain

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lake/lake/internal/column"
	"github.com/lake/lake/internal/errs"
	"github.com/lake/lake/internal/layout"
	"github.com/lake/lake/internal/valuetext"
	"github.com/lake/lake/snapshot"
)

// expirePartitions drops the partitions past partition.expiration-time, and names them.
func expirePartitions(ctx context.Context, head *snapshot.View) ([]string, error) {
	l := head.Layout
	if l.Config.PartitionTTL == 0 || len(l.Partition) == 0 {
		return nil, nil
	}
	timeOf, err := partitionClock(l)
	if err != nil {
		return nil, err
	}
	cutoff, timeless := head.Env.Now().Add(-l.Config.PartitionTTL), ""
	dropped, err := dropWhere(ctx, head.History, false, func(p *partition) bool {
		at, ok := timeOf(p)
		if !ok {
			timeless = p.name
		}
		return ok && at.Before(cutoff)
	})
	if timeless != "" {
		head.Env.Log.WarnContext(ctx, "a partition has no time, and never expires; see partition.timestamp-pattern and partition.timestamp-formatter",
			"partition", timeless)
	}
	return dropped.Partitions, err
}

// partitionClock returns how the table tells a partition's time, if it has one.
func partitionClock(l *layout.Layout) (func(*partition) (time.Time, bool), error) {
	switch strategy := l.Config.PartitionStrategy; strings.ToLower(strategy) {
	case "update-time":
		return lastWritten, nil
	case "values-time":
		form, err := compileFormatter(l.Config.PartitionFormatter)
		return func(p *partition) (time.Time, bool) {
			text, ok := fillPattern(l.Config.PartitionPattern, l.Schema.PartitionKeys, p.values)
			at, parsed := parseTime(form, text)
			return at, ok && parsed
		}, err
	default:
		return nil, errs.Unsupported("lake cannot expire partitions with partition.expiration-strategy=%q; use values-time or update-time", strategy)
	}
}

// lastWritten gives no time to a log partition that retention has emptied: its keys stay.
func lastWritten(p *partition) (last time.Time, ok bool) {
	for _, b := range p.buckets {
		for _, f := range b.Files {
			if f.CreatedMillis == nil {
				return last, false
			}
			if at := time.UnixMilli(*f.CreatedMillis); at.After(last) {
				last = at
			}
		}
	}
	return last, !last.IsZero()
}

// fillPattern puts a partition's values in place of each $column. Without a
// pattern, the time is the first column.
func fillPattern(pattern string, columns []string, values column.Batch) (text string, ok bool) {
	if pattern == "" {
		pattern = "$" + columns[0]
	}
	order := column.Span(len(columns))
	// The longest name goes first, or $d would take the start of $day.
	slices.SortStableFunc(order, func(a, b int) int { return len(columns[b]) - len(columns[a]) })
	const null = "\x00"
	var pairs []string
	for _, c := range order {
		value := null
		if v := values[c]; !v.IsNull(0) {
			if value = string(valuetext.Append(nil, v, 0)); column.IsTimestamp(v.Type) {
				value = strings.TrimSuffix(strings.Replace(value, "T", " ", 1), "Z")
			}
		}
		pairs = append(pairs, "$"+columns[c], value)
	}
	text = strings.NewReplacer(pairs...).Replace(pattern)
	return text, !strings.Contains(text, null)
}

var (
	defaultForm = regexp.MustCompile(`^(?P<y>\d{4})-(?P<M>\d\d?)-(?P<d>\d\d?)(?: (?P<H>\d\d?):(?P<m>\d\d?):(?P<s>\d\d?)(?:\.\d{1,9})?)?$`)
	// formatterToken is quoted text, a run of a letter that lake implements, or any other character.
	formatterToken = regexp.MustCompile(`(?s)'[^']*'|y+|u+|M+|d+|H+|m+|s+|S+|.`)
	reservedToken  = regexp.MustCompile(`^[a-zA-Z\[\]{}#']`)
	numberToken    = regexp.MustCompile(`^(yyyy|uuuu|yy|uu|MM?|dd?|HH?|mm?|ss?)$`)
)

// compileFormatter turns a Java DateTimeFormatter pattern of numbers into an
// expression whose groups are named by their letters.
func compileFormatter(formatter string) (*regexp.Regexp, error) {
	if formatter == "" {
		return defaultForm, nil
	}
	refuse := func(why string) error {
		return errs.Unsupported("lake cannot expire partitions with partition.timestamp-formatter=%q: %s", formatter, why)
	}
	var form strings.Builder
	for _, token := range formatterToken.FindAllString(formatter, -1) {
		digits := strconv.Itoa(len(token))
		switch {
		case token == "''":
			form.WriteString("'")
		case len(token) > 1 && token[0] == '\'':
			form.WriteString(regexp.QuoteMeta(token[1 : len(token)-1]))
		case token[0] == 'S':
			form.WriteString(`\d{` + digits + `}`)
		case numberToken.MatchString(token):
			if len(token) == 1 {
				digits = "1,2"
			}
			form.WriteString(`(?P<` + strings.Replace(token[:1], "u", "y", 1) + `>\d{` + digits + `})`)
		case reservedToken.MatchString(token):
			return nil, refuse("it has " + token + ", and lake knows yyyy, yy, MM, dd, HH, mm, ss, S and quoted text")
		default:
			form.WriteString(regexp.QuoteMeta(token))
		}
	}
	compiled, err := regexp.Compile("^" + form.String() + "$")
	if err != nil || min(compiled.SubexpIndex("y"), compiled.SubexpIndex("M"), compiled.SubexpIndex("d")) < 0 {
		return nil, refuse("it must give a year, a month and a day")
	}
	return compiled, nil
}

// parseTime reads a time in UTC.
func parseTime(form *regexp.Regexp, text string) (time.Time, bool) {
	match := form.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}, false
	}
	var given [6]int
	for i, letter := range "yMdHms" {
		if at := form.SubexpIndex(string(letter)); at >= 0 {
			if given[i], _ = strconv.Atoi(match[at]); letter == 'y' && len(match[at]) == 2 {
				given[i] += 2000
			}
		}
	}
	t := time.Date(given[0], time.Month(given[1]), given[2], given[3], given[4], given[5], 0, time.UTC)
	return t, given == [6]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second()}
}
