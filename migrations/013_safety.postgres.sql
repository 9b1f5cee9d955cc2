-- Loading a dump makes the table anew, under another number.
INSERT INTO counters (name, value) VALUES ('table_number', 'counters'::regclass::oid::bigint);
