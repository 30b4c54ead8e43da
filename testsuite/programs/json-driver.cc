// Builds, dumps, parses and queries documents with nlohmann-json: templates, deep inlining,
// destructors and exceptions.

#include "workload.h"

#include <map>
#include <nlohmann/json.hpp>
#include <string>

using nlohmann::json;

namespace
{

constexpr int orders_per_document = 100;

std::string make_name(uint64_t &random)
{
    static const char *const parts[] = {"nut", "bolt", "gear", "\"long\" ", "caf\u00e9", "\t"};
    std::string name;

    for (uint32_t left = 1 + workload_random(&random) % 5; left > 0; left--)
        name += parts[workload_random(&random) % std::size(parts)];
    return name;
}

json make_order(int id, uint64_t &random)
{
    json order = {
        {"id", id}, {"paid", id % 3 != 0}, {"region", "region " + std::to_string(id % 7)}};

    for (uint32_t left = 1 + workload_random(&random) % 4; left > 0; left--) {
        json item;
        item["name"] = make_name(random);
        item["price"] = workload_random(&random) % 10000 / 100.0;
        item["quantity"] = 1 + workload_random(&random) % 9;
        order["items"].push_back(std::move(item));
    }
    if (id % 25 != 0)
        order["discount"] = -(id % 10);
    return order;
}

// A few orders lack a discount, which `at` reports with an exception.
int discount_of(const json &order)
{
    try {
        return order.at("discount").get<int>();
    } catch (const json::out_of_range &) {
        return 0;
    }
}

uint64_t mix_revenue(const json &orders, uint64_t checksum)
{
    std::map<std::string, double> by_region;

    for (const json &order : orders) {
        double total = discount_of(order);
        for (const json &item : order["items"])
            total += item["price"].get<double>() * item["quantity"].get<int>();
        if (order.value("paid", false))
            by_region[order["region"].get<std::string>()] += total;
    }
    for (const auto &[region, revenue] : by_region)
        checksum = workload_mix(checksum, static_cast<int64_t>(revenue) + region.size());
    return checksum;
}

// Returns the position of the error in TEXT.
size_t parse_broken(const std::string &text)
{
    try {
        return json::parse(text).size();
    } catch (const json::parse_error &error) {
        return error.byte;
    }
}

uint64_t run_round(uint64_t &random, uint64_t checksum)
{
    json document;
    for (int id = 0; id < orders_per_document; id++)
        document["orders"].push_back(make_order(id, random));

    std::string text = document.dump(2);
    const json parsed = json::parse(text);
    if (parsed != document)
        workload_fail("the document changed in a round trip");

    checksum = workload_mix(checksum, parsed.dump().size());
    checksum = workload_mix(checksum, parse_broken(text.substr(0, text.size() / 8)));
    return mix_revenue(parsed["orders"], checksum);
}

} // namespace

int main(int argc, char **argv)
{
    long amount = workload_amount(argc, argv);
    uint64_t random = 1;
    uint64_t checksum = 0;
    double start = workload_clock();

    try {
        for (long round = 0; round < amount; round++)
            checksum = run_round(random, checksum);
    } catch (const std::exception &error) {
        workload_fail(error.what());
    }
    workload_report(start, checksum);
    return 0;
}
