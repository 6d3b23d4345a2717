package opencl

// For the tests in package opencl_test, which is where they can import gputest.
type Functions = functions

var WhyUnusable = whyUnusable
