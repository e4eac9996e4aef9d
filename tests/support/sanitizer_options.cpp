// Up to GCC 13, ASan takes a thread's storage in a loaded module to have a header if its address ends in
// 0x010. No glibc since 2.25 has one, so the search for leaks then crashes. It finds that storage without
// this.
extern "C" const char* __asan_default_options() { return "intercept_tls_get_addr=0"; }
