CREATE TABLE orders AS FROM 'testdata/orders.csv';
CREATE TABLE customers AS FROM 'testdata/customers.csv';
