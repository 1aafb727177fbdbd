package install

import "cmp"

// LastingBinary is [Binary], with an error if another program's settings could not rely on that path.
func LastingBinary() (string, error) {
	path, err := Binary()
	return path, cmp.Or(err, checkBinary(path))
}
