// Writes, compacts, reads and scans a LevelDB database in memory: many files of C++, with virtual
// calls.  The compaction has a thread of its own, but only one thread works at a time.

#include "workload.h"

#include <leveldb/db.h>
#include <leveldb/env.h>
#include <memory>
#include <string>

// From helpers/memenv, which has no public header.
namespace leveldb
{
Env *NewMemEnv(Env *base);
}

namespace
{

const int keys = 10000;

std::string random_key(uint64_t *state)
{
    return "key " + std::to_string(workload_random(state) % (2 * keys));
}

uint64_t run_round(uint64_t state)
{
    const std::unique_ptr<leveldb::Env> files(leveldb::NewMemEnv(leveldb::Env::Default()));
    leveldb::Options options;
    leveldb::DB *opened = nullptr;
    std::string value;
    uint64_t checksum = 0;

    options.env = files.get();
    options.create_if_missing = true;
    if (!leveldb::DB::Open(options, "/workload", &opened).ok())
        workload_fail("cannot open the database");

    const std::unique_ptr<leveldb::DB> db(opened);
    for (int i = 0; i < keys; i++) {
        db->Put({}, random_key(&state), std::string(20 + i % 80, char('a' + i % 26)));
        if (i == keys / 2)
            db->CompactRange(nullptr, nullptr);
    }
    db->CompactRange(nullptr, nullptr);
    for (int i = 0; i < keys; i++)
        if (db->Get({}, random_key(&state), &value).ok())
            checksum = workload_mix(checksum, value.size());

    const std::unique_ptr<leveldb::Iterator> each(db->NewIterator({}));
    for (each->SeekToFirst(); each->Valid(); each->Next())
        checksum = workload_mix(checksum, each->value()[0]);
    return checksum;
}

} // namespace

int main(int argc, char **argv)
{
    const long amount = workload_amount(argc, argv);
    const double start = workload_clock();
    uint64_t checksum = 0;

    for (long round = 0; round < amount; round++)
        checksum = workload_mix(checksum, run_round(round));
    workload_report(start, checksum);
}
