package config

import (
	"slices"
	"strings"
)

// A class says what a file that hookcanary found may do with a key. The zero value refuses the key, so one that is
// missing from the tables below is refused, and TestEveryKeyIsClassed fails.
type class struct {
	// safe keys take any value: it is used only in a sandbox, in a report, or by `serve`.
	safe bool
	// path keys take a path inside the file's folder.
	path bool
	// orURL is set for a path key that also takes a git URL, which is refused.
	orURL bool
	// danger completes "it would ...". With only, just that value is refused.
	danger, only string
}

var (
	safe       = class{safe: true}
	insidePath = class{path: true}

	runsProgram    = class{danger: "run a program on this machine"}
	choosesNetwork = class{danger: "choose a network"}
	sendsToken     = class{danger: "say where a credential goes"}
	// Without sandbox.registry, the npm token goes to the registry that the image's npm names.
	choosesImage = class{danger: "choose an image, which may be a private one, and which can say where the npm token goes"}
	fetches      = class{danger: "have git fetch on this machine, with your token or SSH keys"}
	deletes      = class{danger: "decide what is deleted of other projects' runs and installs"}
)

// configKeys classes the keys of hookcanary.yaml. They are written without the names that users choose, so rules.deny
// stands for rules.NAME.deny.
var configKeys = classes(map[class][]string{
	runsProgram:    {"temporal.binary"},
	choosesNetwork: under("sandbox", "installNetwork loginNetwork"),
	fetches:        append(under("repositories", "git github"), "guard.git"),
	choosesImage:   {"sandbox.image", "matrix.images"},
	deletes:        {"keepDays", "sandbox.cacheGB", "sandbox.releasesGB"},
	sendsToken:     slices.Concat(under("sandbox", "registry scopes pypi goProxy pythonMirror caBundle"), under("github", "repo apiBase")),

	{danger: "choose the work dir"}:                                             {"work"},
	{danger: "give the sandbox a network and your vendor logins", only: "live"}: {"model"},

	insidePath:                append(under("guard", "project home managed plugins dir"), "profiles", "schedules.drills.file", "repositories.folder"),
	{path: true, orURL: true}: {"repositories"},

	safe: slices.Concat(
		strings.Fields("name clis probes adapter matrix.adapters legs listen staleDays repositories.ref"),
		under("customProbes", "setup via forbidden.command forbidden.effect twin.command twin.effect"),
		under("guard", "preset name caveat trust packages npm ref build forbid.command forbid.path"),
		under("guard guard.clis", "command install env files vars denied.result denied.log denied.line record timeout skip"),
		under("guard.daemon", "start ready env check legs optional"),
		under("rules", "deny allow ask tell respell routes clis wholeTool"),
		under("rules.deny rules.allow rules.ask rules.tell", "run command becomes read write edit content fetch mcp input prompt event text"),
		under("rules.when", "prompts branch startIn worktree folder setup"),
		under("known", "cli probes note expires"),
		under("timeouts", "launch idle install run fleet"),
		under("autoBisect", "off releases timeout"),
		under("sandbox", "concurrency compileCache"),
		under("temporal", "port uiPort ui"),
		under("schedules", "timezone canary fleet watch translate docs-audit drills.at drills.repeat"),
		// Only the docs jobs act on these, and a user starts those on their own site.
		under("docs.audit docs.translate", "repo dir github apiBase deadline"),
		under("docs.audit", "ref maxAge"),
		under("docs.translate", "base validate languages model models.tier1 models.tier2 models.tier3 tiers keep cache"),
		under("docs.translate", "maxConcurrent maxAttempts maxRetries maxTokens budget"),
	),
})

// profileKeys classes the keys of a profile. Those under modes and live have the class of the same key at the top.
var profileKeys = classes(map[class][]string{
	{danger: "read a variable or a file of this machine"}: {"modelVar", "login.var", "login.files"},
	sendsToken: {"login.as"},
	{danger: "give the sandbox a network", only: "vendor"}: {"wire"},

	safe: slices.Concat(
		strings.Fields("name aliases unverified optional tested seconds summary argv env files prepare vars pty compileCache"),
		strings.Fields("bridged harmless unprobed hooksSince apart deny allow model login.remedy"),
		under("install", "npm pypi extras ignoreScripts script pins bin stable beta corrections"),
		under("terminal", "ready busy type dialogs.screen dialogs.keys dialogs.approval"),
		under("tools routes.call routes.before.call routes.after.call", "name namespace args freeform before reaches creates readsFirst"),
		under("routes", "setup does file fix skills body resource"),
		under("routes.before routes.after", "shell expect tokens summary resume sets in oneOfSeveral"),
		under("known", "reason report since before"),
		under("hooksSetting gaps", "reason before since"),
		under("deferred", "list name"),
		under("answers", "name exit field words asks rewrites ends example"),
		under("says", "hook permission readRule refusal ask prompt failed quits complaint"),
		under("shell", "starts wrapper except quotes"),
		under("project", "files home keys managed plugin pluginFiles pluginKeys events matches commaLists hidden vars untrusted"),
		under("project", "needsPrompts.key needsPrompts.is needsPrompts.lacks promptVars promptsMode promptsFirst promptsLack prompts asksOnlyWithPrompts nestedHooks"),
		under("project", "borrows fileKeys managedFolder marketplace modelKeys root"),
		under("project.permissions", "form key effect prefix"),
		under("project.untested", "key except why kinds"),
		under("project.subfolder project.worktree", "reason fix"),
		under("events", "names takes payload"),
	),
})

func configClass(key string) class { return configKeys[key] }

func profileClass(key string) class {
	return profileKeys[strings.TrimPrefix(strings.TrimPrefix(key, "modes."), "live.")]
}

// under joins each of the parents with each of the keys. Both lists are separated by spaces.
func under(parents, keys string) (joined []string) {
	for parent := range strings.FieldsSeq(parents) {
		for key := range strings.FieldsSeq(keys) {
			joined = append(joined, parent+"."+key)
		}
	}
	return joined
}

func classes(groups map[class][]string) map[string]class {
	byKey := map[string]class{}
	for each, keys := range groups {
		for _, key := range keys {
			if _, twice := byKey[key]; twice {
				panic(key + " has two classes")
			}
			byKey[key] = each
		}
	}
	return byKey
}
