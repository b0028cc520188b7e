-- Statements that the hand-made schema invites and Cassandra refuses.
-- partita check examples/handmade/handmade.cql examples/handmade/mistakes.cql

-- Skips year, which comes before model in the key.
SELECT * FROM vehicle
WHERE id = 00000001-0000-1000-8000-000000000000 AND color = 'red' AND body_type = 'sedan'
  AND model = 'Comet' AND brand = 'Aurora';

-- Names all five clustering columns, but not the partition.
SELECT * FROM vehicle
WHERE color = 'red' AND body_type = 'sedan' AND year = 2021 AND model = 'Comet' AND brand = 'Aurora';

-- Passes an id as vehicle_by_color holds it: as text.
SELECT * FROM vehicle WHERE id = '00000001-0000-1000-8000-000000000000';

-- Changes a key column. Inserting the new color instead leaves two rows for one vehicle.
UPDATE vehicle SET color = 'blue'
WHERE id = 00000001-0000-1000-8000-000000000000 AND color = 'red' AND body_type = 'sedan'
  AND year = 2021 AND model = 'Comet' AND brand = 'Aurora';
