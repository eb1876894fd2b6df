CREATE TABLE IF NOT EXISTS products (
    name  text    PRIMARY KEY,
    cents integer NOT NULL,
    stock integer NOT NULL CHECK (stock >= 0)
);

CREATE TABLE IF NOT EXISTS orders (
    id      text    PRIMARY KEY CHECK (id ~ '^[A-Za-z0-9-]{1,40}$'),
    product text    NOT NULL REFERENCES products,
    card    text    NOT NULL,
    cents   integer NOT NULL,
    paid    boolean NOT NULL
);

INSERT INTO products VALUES ('tea', 450, 100000), ('teapot', 2900, 0) ON CONFLICT DO NOTHING;
