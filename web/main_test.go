package web_test

import (
	"os"
	"testing"

	"assent/internal/postgres/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
