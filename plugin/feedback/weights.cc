#include "plugin/feedback/weights.h"

#include "plugin/common/names.h"
#include "plugin/feedback/recorded.h"

namespace tagprof
{
namespace
{

// The frequency of an edge that ran as often as the mean of those that ran at all.  Sites then go
// out of line only where, all together, they add well under 1% to the cost of counting.
const double mean_frequency = 32;

const char *loaded_path;
std::map<std::pair<std::string, uint64_t>, std::vector<double>> graphs; // By symbol and shape.
double scale;

} // namespace

void read_weights(const char *path)
{
    feedback loaded = {};
    double sum = 0;
    double edges = 0;

    loaded_path = path;
    if (read_feedback_file(path, loaded) && !loaded.graphs.count)
        error("tagprof: the feedback %qs has no flow graphs; write it again with this release",
              path);
    ARRAY_EACH (graph, &loaded.graphs) {
        std::vector<double> &counts = graphs[{graph->symbol, graph->shape}];

        counts.resize(std::max(counts.size(), graph->counts.count));
        for (size_t i = 0; i < graph->counts.count; i++) {
            counts[i] += graph->counts.items[i];
            sum += graph->counts.items[i];
            edges += graph->counts.items[i] != 0;
        }
    }
    scale = sum ? mean_frequency * edges / sum : 0;
    feedback_free(&loaded);
}

const char *weights_path()
{
    return loaded_path;
}

std::vector<double> recorded_weights(const flow_graph &graph)
{
    const auto found =
        graphs.empty() ? graphs.end()
                       : graphs.find({linkage_name(current_function_decl), feedback_shape(&graph)});
    std::vector<double> weights(found == graphs.end() ? 0 : graph.edges.count);

    for (size_t i = 0; i < weights.size() && i < found->second.size(); i++)
        weights[i] = scale * found->second[i];
    return weights;
}

} // namespace tagprof
