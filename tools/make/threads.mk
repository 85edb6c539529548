# `make test-threads` runs the tests that start threads in each stage, under ThreadSanitizer.

.PHONY: test-threads
test-threads:
	$(MAKE) test BUILD=$(BUILD)/threads SANITIZE=thread CFLAGS='-O1 -g' \
		ONLY='test_parallel test_pipeline test_stitcher test_threads \
		      test_large_debug_info test_recorded test_sum'
