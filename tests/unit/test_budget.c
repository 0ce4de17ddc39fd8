/* The limits of cgroups, and sorting beyond a budget. */
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/budget.h"
#include "host/base/shuffle.h"
#include "host/base/sorter.h"
#include "tests/unit/unit.h"

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int64_t limit_of(const char *membership)
{
    write_file("list", membership);
    return cgroup_limit("list", ".");
}

static int remove_item(const char *path, const struct stat *item, int kind, struct FTW *place)
{
    return remove(path);
}

static void the_least_limit_of_a_cgroup_and_its_parents_counts(void **state)
{
    char root[] = "/tmp/graft-test-XXXXXX";
    assert_true(mkdtemp(root) && chdir(root) == 0);
    const char *folders[] = {"job", "job/step", "memory", "memory/old"};
    for (int i = 0; i < 4; i++)
        mkdir(folders[i], 0700);
    write_file("job/memory.max", "5000\n");
    write_file("job/step/memory.max", "max\n");
    write_file("memory/old/memory.limit_in_bytes", "3000\n");
    assert_int_equal(limit_of("0::/job/step\n"), 5000);
    assert_int_equal(limit_of("5:cpu:/job\n4:memory:/old\n"), 3000);
    assert_int_equal(limit_of("0::/\n"), INT64_MAX);
    write_file("memory.max", "4000\n"); // as a container sees its own
    assert_int_equal(limit_of("0::/\n"), 4000);
    assert_int_equal(cgroup_limit("absent", "."), INT64_MAX);
    nftw(root, remove_item, 4, FTW_DEPTH | FTW_PHYS);
}

enum { RECORDS = 5000 };

static size_t size_of(uint64_t key)
{
    return key % 50 ? key % 7 * 4 : 3000;
}

static graft_status check_record(uint64_t key, const void *record, size_t size, void *next)
{
    assert_int_equal(key, (*(uint64_t *)next)++);
    assert_int_equal(size, size_of(key));
    for (size_t i = 0; i < size; i++)
        assert_int_equal(((const uint8_t *)record)[i], key % 251);
    return GRAFT_OK;
}

static void records_come_back_in_order_under_any_budget(void **state)
{
    graft_context *context = graft_context_new();
    int32_t keys[RECORDS];
    places_in_shuffle(keys, RECORDS, global_shuffle(1));
    for (int64_t budget = 1000; budget <= 10000000; budget *= 100) {
        sorter records = {.budget = budget};
        uint64_t next = 0;
        for (int32_t i = 0; i < RECORDS; i++)
            memset(sorter_add(&records, keys[i], size_of(keys[i])), keys[i] % 251,
                   size_of(keys[i]));
        ASSERT_OK(context, sorter_drain(context, &records, check_record, &next));
        assert_int_equal(next, RECORDS);
        sorter_free(&records);
    }
    graft_context_free(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_limit_of_a_cgroup_and_its_parents_counts),
        cmocka_unit_test(records_come_back_in_order_under_any_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
