// This file keeps web/ and its node_modules out of the Go module.
module example.com/eddy/web

go 1.27
