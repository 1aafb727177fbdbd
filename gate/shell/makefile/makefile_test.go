package makefile_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"assent/gate/shell/makefile"
)

const sample = `# A comment: with = signs
include more.mk
ENV ?= dev
OUT := build
DIRS = $(OUT) \
	dist # and a comment
DIRS += $(addprefix tmp/,a b)
SRC = a.c b.c
OBJ = $(SRC:.c=.o)
override FIXED = yes
.DEFAULT_GOAL := all
.PHONY: all clean

ifeq ($(ENV),prod)
  FLAG = --live
else ifneq "$(ENV)" "dev"
  FLAG = --other
else
  FLAG = --test
endif

define announce
	@echo start $(1)
	-echo end $(1)
endef

define service
up-$(1): ; echo up $(1)
endef
$(foreach s,api web,$(eval $(call service,$(s))))

clean:
	$(RM) -r $(DIRS) $(UNSET)
ifdef DEEP
	echo deep
endif

	@echo 'a#b' $$HOME $(FIXED) \
	  more

all: $(OBJ) deploy-eu | included
	$(call announce,$@)
	echo $< $(if $(filter prod qa,$(ENV)),careful,quick) $(FLAG) $(patsubst %.c,%.h,$(sort $(SRC)))

$(OBJ): %.o: %.src
	echo $* $< $(@F) $(subst .,-,$@)
a.src b.src: ;

deploy-%: clean
	echo deploy $* $(notdir x/y) $(dir x/y) $(or $(UNSET),z)

live: ENV = prod
live: show
show: ; echo $(ENV) $(MAKECMDGOALS)
db\:reset::
	echo one
db\:reset::
	echo two
`

var errTooMuch = errors.New("too much work")

func read(files map[string]string, args ...string) (scripts []string) {
	work := 0
	call := makefile.Invocation{
		Dir: "/srv", Files: []string{"Makefile"},
		InEnvironment: func(string) (string, bool, bool) { return "", false, false },
		Load:          func(name string) (string, bool) { return files[name], files[name] != "" },
		Spend: func(steps int) {
			if work += steps; work > 100_000 {
				panic(errTooMuch)
			}
		},
	}
	for _, arg := range args {
		if strings.Contains(arg, "=") {
			call.Assignments = append(call.Assignments, arg)
		} else {
			call.Goals = append(call.Goals, arg)
		}
	}
	for _, c := range makefile.Commands(call) {
		scripts = append(scripts, c.Script)
	}
	return scripts
}

func TestCommandsAreThoseThatMakePrintsInADryRun(t *testing.T) {
	t.Parallel()
	dir, files := t.TempDir(), map[string]string{"Makefile": sample, "more.mk": "included:\n\techo included\n"}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, line := range []string{"", "clean DEEP=1 OUT=o FIXED=no", "all ENV=prod", "all ENV=qa", "up-web up-api", "live", "show", "db:reset"} {
		dryRun := exec.CommandContext(t.Context(), "make", append([]string{"-n"}, strings.Fields(line)...)...)
		dryRun.Dir, dryRun.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
		want, err := dryRun.CombinedOutput()
		if err != nil {
			t.Fatalf("make -n %s: %v\n%s", line, err, want)
		}
		if got := strings.Join(read(files, strings.Fields(line)...), "\n"); !slices.Equal(strings.Fields(got), strings.Fields(string(want))) {
			t.Errorf("make %s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestWhatOnlyRunningCouldTellStaysUnknown(t *testing.T) {
	t.Parallel()
	got := read(map[string]string{"Makefile": `OS := $(shell uname)
API_TOKEN = k3Jd82hsKq0
a:
	echo $(OS) $(notdir $(OS)) $(API_TOKEN)
ifeq ($(OS),Darwin)
	echo mac
else
	echo other
endif
`})
	if want := []string{"echo $(uname) ${computed} ${API_TOKEN}", "echo mac", "echo other"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzCommands(f *testing.F) {
	f.Add(sample)
	f.Add("a = $(a)\n$(a):\ninclude Makefile")
	f.Fuzz(func(t *testing.T, text string) {
		defer func() {
			if p := recover(); p != nil && p != any(errTooMuch) {
				t.Fatalf("%q: %v", text, p)
			}
		}()
		read(map[string]string{"Makefile": text})
	})
}
