AC_INIT([tagprof], [0.1])
AC_CONFIG_SRCDIR([plugin/main.cc])
AC_CONFIG_AUX_DIR([build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.15 foreign nostdinc subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl TAGPROF_MISSING(WHAT, PACKAGE): notes it, so that one run names all that is missing.
AC_DEFUN([TAGPROF_MISSING],
  [{ missing="$missing
  $1"; packages="$packages $2"; }])

dnl TAGPROF_LIBRARY(VARIABLE, NAME, HEADER, FUNCTION, LIBRARIES, PACKAGE)
AC_DEFUN([TAGPROF_LIBRARY],
  [AC_MSG_CHECKING([for $2])
   kept_LIBS=$LIBS
   LIBS="$5 $LIBS"
   AC_LINK_IFELSE(
     [AC_LANG_PROGRAM([[#include <$3>]], [[void *volatile used = (void *)$4; return !used;]])],
     [AC_MSG_RESULT([yes])],
     [AC_MSG_RESULT([no])
      TAGPROF_MISSING([$2], [$6])])
   LIBS=$kept_LIBS
   AC_SUBST([$1_LIBS], ["$5"])])

AS_CASE([$host], [x86_64-*linux*], [ARCH=x86_64],
  [AC_MSG_ERROR([tagprof runs on x86-64 Linux, and this is $host])])
AC_SUBST([ARCH])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AS
AM_PROG_AR
AC_SUBST([ARFLAGS], [cr])
AC_PROG_RANLIB
AC_PROG_LN_S
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AS_IF([test -z "$OBJCOPY"], [TAGPROF_MISSING([objcopy], [binutils])])

AC_ARG_WITH([gcc],
  [AS_HELP_STRING([--with-gcc=PATH], [the compiler that will load the plugin @<:@$CC@:>@])],
  [PLUGIN_CC=$withval], [PLUGIN_CC=$CC])
AC_MSG_CHECKING([for the plugin headers of $PLUGIN_CC])
AS_IF([! $PLUGIN_CC -v 2>&1 | grep '^gcc.* @<:@0-9@:>@' >/dev/null],
  [AC_MSG_ERROR([$PLUGIN_CC is not GCC; name the one that will load the plugin with --with-gcc])])
gcc_major=`$PLUGIN_CC -dumpversion | cut -d. -f1`
GCC_PLUGIN_INCLUDE=`$PLUGIN_CC -print-file-name=plugin`/include
AS_IF([test -f "$GCC_PLUGIN_INCLUDE/gcc-plugin.h"],
  [AC_MSG_RESULT([$GCC_PLUGIN_INCLUDE])],
  [AC_MSG_RESULT([no])
   TAGPROF_MISSING([GCC's plugin headers], [gcc-$gcc_major-plugin-dev])])
PLUGIN_CXX=`echo "$PLUGIN_CC" | sed 's/gcc\(@<:@^\/@:>@*\)$/g++\1/; s/^cc$/c++/'`
AC_SUBST([PLUGIN_CC])
AC_SUBST([PLUGIN_CXX])
AC_SUBST([GCC_PLUGIN_INCLUDE])

AC_LANG_PUSH([C++])
AC_CHECK_HEADER([vector], [], [TAGPROF_MISSING([a C++ compiler], [g++])], [ ])
AC_LANG_POP([C++])
AC_CHECK_HEADER([gmp.h], [], [TAGPROF_MISSING([GMP's header, which GCC's include], [libgmp-dev])])

TAGPROF_LIBRARY([XXHASH], [xxHash], [xxhash.h], [XXH3_64bits], [-lxxhash], [libxxhash-dev])
TAGPROF_LIBRARY([ZSTD], [zstd], [zstd.h], [ZSTD_compress], [-lzstd], [libzstd-dev])
TAGPROF_LIBRARY([DW], [elfutils], [elfutils/libdwfl.h], [dwfl_begin], [-ldw -lelf], [libdw-dev])
TAGPROF_LIBRARY([PFM], [libpfm4], [perfmon/pfmlib.h], [pfm_initialize], [-lpfm], [libpfm4-dev])
TAGPROF_LIBRARY([UNWIND], [libunwind], [libunwind.h], [unw_init_remote], [-lunwind-$ARCH],
  [libunwind-dev])
TAGPROF_LIBRARY([ZYDIS], [Zydis 4], [Zydis/Zydis.h], [ZydisDecoderDecodeInstruction], [-lZydis],
  [libzydis-dev])
TAGPROF_LIBRARY([JANSSON], [Jansson], [jansson.h], [json_dumpf], [-ljansson], [libjansson-dev])
TAGPROF_LIBRARY([IBERTY], [libiberty], [libiberty/demangle.h], [cplus_demangle_v3], [-liberty],
  [libiberty-dev])

AS_IF([test -n "$missing"],
  [AC_MSG_ERROR([these are missing:$missing
On Debian and Ubuntu: apt-get install$packages])])

dnl Only the tests need these.
AC_CHECK_LIB([cmocka], [_cmocka_run_group_tests], [have_cmocka=yes],
  [AC_MSG_WARN([the unit tests will be skipped; they need libcmocka-dev])])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])
AC_CHECK_PROG([BATS], [bats], [bats])
AS_IF([test -z "$BATS"], [AC_MSG_WARN([most tests will be skipped; they need bats and jq])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

dnl The plugin offers the folder `include` beside it to the code that it compiles.
AC_CONFIG_LINKS([include/tagprof.h:include/tagprof.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
