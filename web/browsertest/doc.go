// Package browsertest drives the pages of a real host in headless Chromium. Its tests have the
// build tag browser: run them with `make test-browser`. With SCREENSHOTS set to a folder, they
// save there a picture of each page that axe-core checks.
package browsertest
