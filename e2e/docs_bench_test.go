package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/docs/audit"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
)

// benchTree makes a repository of n pages of about 6 kB, in commits of 100 pages. One page in 100 has a broken link.
func benchTree(b *testing.B, n int) string {
	random, repo := rand.New(rand.NewPCG(1, 2)), gittest.NewRepo(b)
	route := func(i int) string { return fmt.Sprintf("part-%d/page-%d", i/100, i) }
	words := strings.Fields("the agent asks its hook before each tool call and a guard may allow or deny what it was about to do")
	var groups []string
	for first := 0; first < n; first += 100 {
		files, routes := map[string]string{}, []string{}
		for i := first; i < first+100; i++ {
			page := fmt.Sprintf("---\ntitle: \"Page %d\"\ndescription: \"What page %[1]d is about\"\n---\n\n![A picture](/images/a.svg)\n\n", i)
			for section := range 6 {
				page += fmt.Sprintf("## Section %d\n\n", section)
				for range 200 {
					page += words[random.IntN(len(words))] + " "
				}
				page += fmt.Sprintf("`code` and [a link](/%s#section-%d).\n\n```sh\nrun --page %d\n```\n\n<Card title=\"Next\" href=\"/%s\" />\n\n",
					route(random.IntN(n)), random.IntN(6), i, route(random.IntN(n)))
			}
			if i == first {
				page += "[Broken](/nowhere)\n"
			}
			files[route(i)+".mdx"], routes = page, append(routes, route(i))
		}
		repo.Commit(files)
		groups = append(groups, fmt.Sprintf(`{"group": "Part %d", "pages": ["%s"]}`, first/100, strings.Join(routes, `", "`)))
	}
	repo.Commit(map[string]string{"images/a.svg": "<svg/>", "docs.json": `{"theme": "mint", "name": "Bench", "colors": {"primary": "#000000"},
		"navigation": {"groups": [` + strings.Join(groups, ",\n") + `]}}`})
	repo.Git("repack", "-adq")
	return repo.Dir
}

// cpu runs a command in dir, with no network, and reports the median of its CPU time with that of its children.
// Its output must hold the proof, so that a tool that gave up early is not taken for a fast one.
func cpu(b *testing.B, dir, proof string, argv ...string) (median time.Duration, output string) {
	_, err := exec.LookPath(argv[0])
	require.NoError(b, err, "docs/performance.md says how to install it")
	var times []time.Duration
	for b.Loop() {
		cmd := exec.Command("unshare", append([]string{"--map-root-user", "--net"}, argv...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir(), "CI=true"}
		out, _ := cmd.CombinedOutput()
		output = string(out)
		require.Contains(b, output, proof)
		times = append(times, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	slices.Sort(times)
	median = times[len(times)/2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median.Seconds(), "cpu-s")
	return median, output
}

// BenchmarkDocsAuditPeers measures the audit beside mint and lychee, on the tree in DOCS_BENCH_TREE or else on 1,000
// generated pages.
func BenchmarkDocsAuditPeers(b *testing.B) {
	dir, err := filepath.Abs(os.Getenv("DOCS_BENCH_TREE"))
	require.NoError(b, err)
	if os.Getenv("DOCS_BENCH_TREE") == "" {
		dir = benchTree(b, 1000)
	}
	b.Run("hookcanary", func(b *testing.B) { cpu(b, dir, "Docs audit: ", binary, "docs", "audit") })
	b.Run("lychee", func(b *testing.B) {
		cpu(b, dir, " Total ", "lychee", "--offline", "--no-progress", "--no-ignore", "--root-dir", dir, "--extensions", "md,mdx",
			"--fallback-extensions", "mdx,md", "--index-files", "index.mdx,index.md", ".")
	})
	b.Run("mint", func(b *testing.B) { cpu(b, dir, "found", "mint", "broken-links") })
}

// BenchmarkDocsAuditScale shows the cost of a page as the tree grows.
func BenchmarkDocsAuditScale(b *testing.B) {
	for _, n := range []int{1000, 5000, 25_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			median, output := cpu(b, benchTree(b, n), "brokenLinks", binary, "docs", "audit", "--json")
			var report audit.Report
			require.NoError(b, json.Unmarshal([]byte(output), &report))
			require.Equal(b, []int{n, n / 100, 1}, []int{report.Pages, len(report.BrokenLinks), report.Findings()})
			b.ReportMetric(float64(median.Microseconds())/float64(n), "cpu-µs/page")
		})
	}
}
