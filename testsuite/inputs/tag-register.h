/* The register that instrumented code keeps its tags in, for code that uses it otherwise.  */
#if defined __x86_64__
#define TAG_REGISTER "r15"
#elif defined __aarch64__
#define TAG_REGISTER "x28"
#elif defined __powerpc64__
#define TAG_REGISTER "r14"
#else
#define TAG_REGISTER "r8"
#endif
