package queue

import (
	"errors"
	"os"
	"regexp"
	"strings"
)

var (
	// These match the variables of other NATS tools as well as flyball's own.
	secretVariable  = regexp.MustCompile(`(?i)^NATS_.*(USER|PASS|TOKEN|CRED|KEY|CERT|JWT|SEED|SECRET)`)
	addressVariable = regexp.MustCompile(`(?i)^NATS_.*(URL|SERVER|PROXY)`)

	userInfo = regexp.MustCompile(`[^,/]*@`)  // in a list of URLs that hostsOf accepts
	login    = regexp.MustCompile(`[^\s"]*@`) // in any text, with whatever comes before it
)

// hideCredentials takes the server's credentials out of the environment, which
// jobs inherit and may print into a result. A URL stays, less its login.
func (c *client) hideCredentials() (err error) {
	urls := c.urls()
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		hasLogin := strings.Contains(value, "@") && (addressVariable.MatchString(name) || value == urls)
		_, malformed := hostsOf(value)
		switch {
		case secretVariable.MatchString(name), hasLogin && malformed != nil:
			err = errors.Join(err, os.Unsetenv(name))
		case hasLogin:
			err = errors.Join(err, os.Setenv(name, userInfo.ReplaceAllString(value, "")))
		}
	}
	return err
}

// redacted is for an error that repeats an argument, which may be a misplaced URL.
func redacted(err error) error {
	if !login.MatchString(err.Error()) {
		return err
	}
	return errors.New(login.ReplaceAllString(err.Error(), "...@"))
}

// checkFile does not repeat the name, as a secret is often given in place of its file.
func checkFile(flag, name string) error {
	if _, err := os.Stat(name); name != "" && err != nil {
		return errors.New(flag + " must name a file: " + errors.Unwrap(err).Error())
	}
	return nil
}
