package template

import (
	"slices"
	"strings"
)

// A program is one that runs something which its arguments give. They are
// options, then its operands, perhaps more options, and then the rest.
type program struct {
	rest     role
	operands int
	valued   string // the options that take a value
	switches string // or else the options that take none
	script   string // the options whose value is shell code
	verbs    map[string]*program
}

// A role is what a program makes of the rest of its arguments.
type role int

const (
	aCommand    role = iota // it runs them
	anImage                 // the first is a container's image, and the others its command
	aShell                  // they are a shell's: a script or its file, and then parameters
	aScript                 // the first is shell code
	joinedWords             // joined with spaces, they are shell code
	otherCode               // the first is code in another language, or its file
	aVerb                   // the first is one of its verbs
	findActions             // each -exec among them begins a command
)

var (
	anyShell = &program{rest: aShell, valued: "-o -O --rcfile --init-file"}
	ssh      = &program{rest: joinedWords, operands: 1, valued: "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w"}
	sudo     = &program{valued: "-a -C -c -D -g -h -p -R -r -T -t -U -u --chdir --chroot --close-from --command-timeout --group --host --prompt --role --type --user"}
	su       = &program{rest: aShell, operands: 1, script: "-c --command --session-command", valued: "-G -g -s -w --group --shell --supp-group --whitelist-environment"}
	timeout  = &program{operands: 1, valued: "-k -s --kill-after --signal"}
	awk      = &program{rest: otherCode, valued: "-F -v"}
	python   = &program{rest: otherCode, valued: "-W -X"}

	containerVerbs = map[string]*program{
		"exec": {operands: 1, valued: "-e -u -w --detach-keys --env --env-file --index --user --workdir"},
		"run": {rest: anImage, switches: `-d -i -P -q -T -t --build --detach --init --interactive --no-deps --no-healthcheck
			--oom-kill-disable --privileged --publish-all --quiet --read-only --rm --service-ports --sig-proxy --tty`},
	}
	compose = &program{rest: aVerb, valued: "-f -p --env-file --file --profile --project-directory --project-name", verbs: containerVerbs}
	docker  = &program{rest: aVerb, valued: "-c -H -l --config --context --host --log-level", verbs: map[string]*program{
		"exec": containerVerbs["exec"], "run": containerVerbs["run"], "container": compose, "compose": compose,
	}}
	kubectl = &program{rest: aVerb, valued: kubectlOptions, verbs: map[string]*program{"exec": {operands: 1, valued: kubectlOptions}}}
)

const kubectlOptions = "-c -n -s --as --cluster --container --context --kubeconfig --namespace --server --token --user"

// programs are those that we know, besides the shells in [languages].
var programs = map[string]*program{
	"eval": {rest: joinedWords}, "trap": {rest: aScript}, "watch": {rest: joinedWords, valued: "-n -q --equexit --interval"},
	"ssh": ssh, "rsh": ssh, "su": su, "runuser": su,
	"flock":  {operands: 1, script: "-c --command", valued: "-E -w --conflict-exit-code --timeout --wait"},
	"script": {operands: 1, script: "-c --command", valued: "-B -E -I -m -O -o -T"},

	"builtin": {}, "busybox": {}, "command": {}, "nohup": {}, "setsid": {}, "unbuffer": {},
	"sudo": sudo, "doas": {valued: "-a -C -u"}, "timeout": timeout, "gtimeout": timeout,
	"chroot":  {operands: 1, valued: "--groups --userspec"},
	"chrt":    {operands: 1},
	"env":     {valued: "-a -C -P -u --argv0 --chdir --unset"},
	"exec":    {valued: "-a"},
	"gosu":    {operands: 1},
	"ionice":  {valued: "-c -n --class --classdata"},
	"nice":    {valued: "-n --adjustment"},
	"sshpass": {valued: "-d -f -P -p"},
	"stdbuf":  {valued: "-e -i -o --error --input --output"},
	"strace":  {valued: "-a -E -e -o -P -p -s -u"},
	"taskset": {operands: 1},
	"time":    {valued: "-f -o --format --output"},
	"xargs":   {valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-chars --max-procs"},
	"find":    {rest: findActions},
	"docker":  docker, "podman": docker, "nerdctl": docker, "docker-compose": compose, "kubectl": kubectl, "oc": kubectl,

	".": {rest: otherCode}, "source": {rest: otherCode}, "csh": {rest: otherCode}, "tcsh": {rest: otherCode}, "fish": {rest: otherCode},
	"node": {rest: otherCode}, "perl": {rest: otherCode}, "php": {rest: otherCode}, "ruby": {rest: otherCode}, "Rscript": {rest: otherCode},
	"awk": awk, "gawk": awk, "mawk": awk, "python": python, "python3": python,
}

func (p *program) takesValue(option string) bool {
	if p.switches != "" {
		return !slices.Contains(strings.Fields(p.switches), option)
	}
	return slices.Contains(strings.Fields(p.valued+" "+p.script), option)
}

// options holds the value of each option that was given.
type options map[string]string

// first returns the value of the first of names that was given.
func (o options) first(names string) (value string, ok bool) {
	for name := range strings.FieldsSeq(names) {
		value, ok = o[name]
		if ok {
			break
		}
	}
	return value, ok
}

func (o options) has(names string) bool {
	_, ok := o.first(names)
	return ok
}

// parse divides p's arguments.
func (p *program) parse(args []string) (given options, operands, rest []string) {
	given = options{}
	rest = p.readOptions(args, given)
	n := min(p.operands, len(rest))
	operands, rest = rest[:n], rest[n:]
	if n > 0 && !given.has("--") {
		rest = p.readOptions(rest, given)
	}
	return given, operands, rest
}

// readOptions moves the options that args begin with to given, as getopt would.
func (p *program) readOptions(args []string, given options) (rest []string) {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || p.rest == aShell && strings.HasPrefix(args[0], "+")) {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			given[arg] = ""
			break
		}
		name, value, attached := strings.Cut(arg, "=")
		for i := 1; i < len(arg) && arg[1] != '-'; i++ {
			name, value, attached = "-"+arg[i:i+1], arg[i+1:], i+1 < len(arg)
			if p.takesValue(name) {
				break
			}
			given[name] = ""
		}
		if p.takesValue(name) && !attached && len(args) > 0 {
			value, args = args[0], args[1:]
		}
		given[name] = value
	}
	return args
}
