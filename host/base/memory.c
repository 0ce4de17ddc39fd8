#include "host/base/memory.h"

#include <stdlib.h>
#include <string.h>

typedef enum { HOST, PINNED, DEVICE } home;

struct block {
    void *memory;
    home in;
    void (*destroy)(void *); // of a thing that was adopted
};

bool reserve(void *array, int64_t *capacity, int64_t needed, size_t item_size)
{
    int64_t larger = GREATEST(needed, *capacity * 2 + 16);
    void *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, larger, item_size);
    if (!items)
        return false;
    memcpy(array, &items, sizeof items);
    *capacity = larger;
    return true;
}

static void *add_block(arena *memory, int64_t count, size_t item_size, home in)
{
    void *block = NULL;
    size_t bytes;
    if (!memory->failed && count >= 0 &&
        !__builtin_mul_overflow(GREATEST(count, 1), item_size, &bytes) &&
        RESERVE(memory->blocks, memory->capacity, memory->count + 1))
        block = in == HOST     ? calloc(1, bytes)
                : in == PINNED ? memory->on->ops.allocate_pinned(memory->on, bytes)
                               : memory->on->ops.allocate(memory->on, bytes);
    if (block)
        memory->blocks[memory->count++] = (struct block){block, in, NULL};
    else
        memory->failed = true;
    return block;
}

void *arena_host(arena *memory, int64_t count, size_t item_size)
{
    return add_block(memory, count, item_size, HOST);
}

void *arena_pinned(arena *memory, int64_t count, size_t item_size)
{
    void *block = add_block(memory, count, item_size, PINNED);
    return block ? memset(block, 0, count * item_size) : NULL;
}

void *arena_device(arena *memory, int64_t count, size_t item_size, const void *contents)
{
    void *block = add_block(memory, count, item_size, DEVICE);
    if (!block || count == 0)
        return block;
    if (contents)
        memory->on->ops.upload(memory->on, block, contents, count * item_size);
    else
        memory->on->ops.zero(memory->on, block, count * item_size);
    return block;
}

const void *arena_share(arena *memory, int64_t count, size_t item_size, const void *contents)
{
    return memory->on->memory ? arena_device(memory, count, item_size, contents) : contents;
}

bool arena_adopt(arena *memory, void *thing, void (*destroy)(void *))
{
    memory->failed |= !RESERVE(memory->blocks, memory->capacity, memory->count + 1);
    if (!memory->failed)
        memory->blocks[memory->count++] = (struct block){thing, HOST, destroy};
    return !memory->failed;
}

void arena_free(arena *memory)
{
    for (int64_t i = 0; i < memory->count; i++)
        if (memory->blocks[i].destroy)
            memory->blocks[i].destroy(memory->blocks[i].memory);
    for (int64_t i = 0; i < memory->count; i++)
        if (memory->blocks[i].in == DEVICE)
            memory->on->ops.release(memory->on, memory->blocks[i].memory);
        else if (memory->blocks[i].in == PINNED)
            memory->on->ops.release_pinned(memory->on, memory->blocks[i].memory);
        else if (!memory->blocks[i].destroy)
            free(memory->blocks[i].memory);
    free(memory->blocks);
    *memory = (arena){.on = memory->on};
}
