dist_man_MANS = doc/tagprof.1 doc/tagprof-annotate.1 doc/tagprof-diff.1 doc/tagprof-inspect.1 \
	doc/tagprof-record.1 doc/tagprof-report.1 doc/tagprof-top.1 doc/tagprof.7
dist_doc_DATA = doc/architecture.md doc/formats.md doc/installing.md doc/manual.md \
	doc/performance.md doc/source-counts.md doc/tagging.md doc/tutorial.md doc/views.md \
	doc/waits-and-heap.md
EXTRA_DIST += doc/page.png doc/tutorial-diff.png doc/tutorial-flames.png
