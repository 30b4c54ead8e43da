EXTRA_DIST += $(filter-out %/local.mk,$(wildcard $(srcdir)/examples/*))
