#include "data.h"

enum {
    STORE_COUNT = 500,
    CITY_COUNT = 60,
    REGION_COUNT = 8,
    PRODUCT_COUNT = 20000,
    CATEGORY_COUNT = 25,
    HIGHEST_PRICE = 500,
    HIGHEST_QUANTITY = 20,
    SALES_PER_CUSTOMER = 20,
    DAY_COUNT = 365,
};

enum {
    STORE_ID,
    CITY,
    REGION
};
enum {
    PRODUCT_ID,
    CATEGORY,
    PRICE
};
enum {
    DAY,
    STORE,
    PRODUCT,
    CUSTOMER,
    QUANTITY,
    AMOUNT
};

const struct schema schemas[TABLE_COUNT] = {
    [STORES] = {"stores", {3, {"store_id", "city", "region"}}},
    [PRODUCTS] = {"products", {3, {"product_id", "category", "price"}}},
    [SALES] = {"sales", {6, {"day", "store", "product", "customer", "quantity", "amount"}}},
};

/* A linear congruential generator, whose high bits are the random ones. */
static int64_t random_below(uint64_t *state, size_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)((*state >> 32) % limit);
}

static void generate_stores(struct rows *stores, uint64_t *random)
{
    for (int64_t id = 0; id < STORE_COUNT; id++) {
        int64_t *store = rows_append(stores);

        store[STORE_ID] = id;
        store[CITY] = random_below(random, CITY_COUNT);
        store[REGION] = store[CITY] % REGION_COUNT;
    }
}

static void generate_products(struct rows *products, uint64_t *random)
{
    for (int64_t id = 0; id < PRODUCT_COUNT; id++) {
        int64_t *product = rows_append(products);

        product[PRODUCT_ID] = id;
        product[CATEGORY] = random_below(random, CATEGORY_COUNT);
        product[PRICE] = 1 + random_below(random, HIGHEST_PRICE);
    }
}

static void generate_sales(struct rows *sales, size_t count, const struct rows *products,
                           uint64_t *random)
{
    for (size_t i = 0; i < count; i++) {
        int64_t *sale = rows_append(sales);

        sale[DAY] = random_below(random, DAY_COUNT);
        sale[STORE] = random_below(random, STORE_COUNT);
        sale[PRODUCT] = random_below(random, PRODUCT_COUNT);
        sale[CUSTOMER] = random_below(random, 1 + count / SALES_PER_CUSTOMER);
        sale[QUANTITY] = 1 + random_below(random, HIGHEST_QUANTITY);
        sale[AMOUNT] = sale[QUANTITY] * rows_at(products, sale[PRODUCT])[PRICE];
    }
}

void data_generate(struct rows *tables[TABLE_COUNT], size_t sales_count)
{
    uint64_t random = 1;

    for (int table = 0; table < TABLE_COUNT; table++)
        tables[table] = rows_new(schemas[table].columns.count);
    generate_stores(tables[STORES], &random);
    generate_products(tables[PRODUCTS], &random);
    generate_sales(tables[SALES], sales_count, tables[PRODUCTS], &random);
}

void data_free(struct rows *tables[TABLE_COUNT])
{
    for (int table = 0; table < TABLE_COUNT; table++)
        rows_free(tables[table]);
}
