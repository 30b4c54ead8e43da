/* What an x86-64 site holds while it is off: one no-op, as long as the instruction that
   replaces it.  */
#ifndef TAGPROF_FORMAT_SITE_X86_64_H
#define TAGPROF_FORMAT_SITE_X86_64_H

static const unsigned char site_off[] = {0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0};

#endif
