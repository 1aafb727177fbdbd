package policy

var Unbuilt = unbuilt
