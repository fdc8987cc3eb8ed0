-- A PostgreSQL store of format 2, as pg_dump --inserts prints it, without its settings and the name of its schema.
CREATE FUNCTION z_reserve(keys regclass, wanted bigint, used bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE last bigint;
BEGIN
    PERFORM pg_advisory_lock(1128529923, keys::oid::integer);
    EXECUTE format('SELECT last_value FROM %s', keys) INTO last;
    last := setval(keys, GREATEST(last, used) + wanted);
    PERFORM pg_advisory_unlock(1128529923, keys::oid::integer);
    RETURN last;
EXCEPTION WHEN OTHERS OR query_canceled THEN
    PERFORM pg_advisory_unlock(1128529923, keys::oid::integer);
    RAISE;
END $$;
CREATE TABLE achange (
    z_pk bigint NOT NULL,
    z_ent bigint,
    z_opt bigint,
    zchangetype bigint,
    zentity bigint,
    zentitypk bigint,
    ztransactionid bigint,
    zcolumns bytea,
    ztombstone0 bytea,
    ztombstone1 bytea
);
CREATE TABLE atransaction (
    z_pk bigint NOT NULL,
    z_ent bigint,
    z_opt bigint,
    zauthorts bigint,
    zbundleidts bigint,
    zcontextnamets bigint,
    zprocessidts bigint,
    ztimestamp double precision,
    zauthor text COLLATE pg_catalog.ucs_basic,
    zbundleid text COLLATE pg_catalog.ucs_basic,
    zcontextname text COLLATE pg_catalog.ucs_basic,
    zprocessid text COLLATE pg_catalog.ucs_basic,
    zquerygen bytea
);
CREATE TABLE atransactionstring (
    z_pk bigint NOT NULL,
    z_ent bigint,
    z_opt bigint,
    zname text COLLATE pg_catalog.ucs_basic
);
CREATE SEQUENCE z_keys_zguide
    START WITH 0
    INCREMENT BY 1
    MINVALUE 0
    MAXVALUE 1099511627775
    CACHE 1;
CREATE SEQUENCE z_keys_ztrip
    START WITH 0
    INCREMENT BY 1
    MINVALUE 0
    MAXVALUE 1099511627775
    CACHE 1;
CREATE TABLE z_metadata (
    z_version bigint NOT NULL,
    z_uuid text,
    z_plist bytea,
    z_content bytea,
    z_model text,
    z_revision bigint,
    z_former text[] DEFAULT '{}'::text[] NOT NULL
);
CREATE TABLE z_primarykey (
    z_ent bigint NOT NULL,
    z_name character varying,
    z_super bigint,
    z_max bigint
);
CREATE TABLE z_receipt (
    z_writer text NOT NULL,
    z_number bigint,
    z_time timestamp with time zone DEFAULT now()
);
CREATE TABLE zguide (
    z_pk bigint NOT NULL,
    z_ent bigint,
    z_opt bigint,
    zname text COLLATE pg_catalog.ucs_basic
);
CREATE TABLE ztrip (
    z_pk bigint NOT NULL,
    z_ent bigint,
    z_opt bigint,
    zguide boolean,
    zguide1 bigint,
    zcabin bigint,
    zcaptain bigint,
    z_fok_guide1 bigint,
    zprice numeric,
    zname text COLLATE pg_catalog.ucs_basic,
    zname1 text COLLATE pg_catalog.ucs_basic,
    ztown text COLLATE pg_catalog.ucs_basic,
    ztown1 text COLLATE pg_catalog.ucs_basic,
    zzone text COLLATE pg_catalog.ucs_basic,
    ztown2 text COLLATE pg_catalog.ucs_basic
);
INSERT INTO achange VALUES (1, 16001, NULL, 0, 2, 1, 1, NULL, NULL, NULL);
INSERT INTO achange VALUES (2, 16001, NULL, 0, 3, 2, 1, NULL, NULL, NULL);
INSERT INTO achange VALUES (3, 16001, NULL, 0, 2, 3, 1, NULL, NULL, NULL);
INSERT INTO achange VALUES (4, 16001, NULL, 0, 1, 1, 1, NULL, NULL, NULL);
INSERT INTO achange VALUES (5, 16001, NULL, 0, 1, 2, 1, NULL, NULL, NULL);
INSERT INTO achange VALUES (6, 16001, NULL, 1, 3, 2, 2, '\x0080', NULL, NULL);
INSERT INTO achange VALUES (7, 16001, NULL, 1, 3, 2, 3, '\x4040', NULL, NULL);
INSERT INTO achange VALUES (8, 16001, NULL, 1, 3, 2, 4, '\x0200', NULL, NULL);
INSERT INTO achange VALUES (9, 16001, NULL, 1, 2, 1, 5, '\x4100', NULL, NULL);
INSERT INTO achange VALUES (10, 16001, NULL, 2, 2, 3, 6, NULL, NULL, '\x4379');
INSERT INTO atransaction VALUES (1, 16002, NULL, NULL, 1, NULL, 1, 820301155.0150936, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransaction VALUES (2, 16002, NULL, NULL, 1, NULL, 1, 820301155.0176773, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransaction VALUES (3, 16002, NULL, NULL, 1, NULL, 1, 820301155.0187372, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransaction VALUES (4, 16002, NULL, NULL, 1, NULL, 1, 820301155.0195625, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransaction VALUES (5, 16002, NULL, NULL, 1, NULL, 1, 820301155.0203823, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransaction VALUES (6, 16002, NULL, NULL, 1, NULL, 1, 820301155.0217401, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransactionstring VALUES (1, 16003, NULL, 'TripWriter');
INSERT INTO z_metadata VALUES (2, 'B11BE1F9-E60D-4896-A92E-7438BF399CA1', '\x62706c6973743030d80102030405060708090a0b0c0d0e0f105f10155f4e534f70656e436f726544617461466f726d61745f101f4e5353746f72654d6f64656c56657273696f6e4861736865734469676573745b4e5353746f7265547970655f101e4e5353746f72654d6f64656c56657273696f6e4964656e746966696572735f10204e5353746f72654d6f64656c56657273696f6e48617368657356657273696f6e5f101d5f4e534f70656e436f7265446174614c61796f75745265766973696f6e5f101e4e5353746f72654d6f64656c56657273696f6e436865636b73756d4b65795f10194e5353746f72654d6f64656c56657273696f6e48617368657310025f10586f4156306f5262627a31625375386659686e654c38456963394d36414839576c644374324b6e796f2f78685652417a42734d34556f4d414571584a7a61724b44357331794757744b6f53304d56326e6154464a5034673d3d5a506f737467726553514ca010035f102444373633444431442d433439452d343544372d384236452d4546414644384643353934375f102c626c6768746930413747412f7847547779636d4a47752f6b5a4d32785148532b4c31646a4977534a4f6a773dd31112131415165454726970564372756973655547756964654f1020e04c9b196b8f8ac9dcaab1b65fabc2cb0ca8bedb7ba8de464063cac57a64fc854f1020001eb9c4b98baba1abef76a77d7699d37acc0e89479e78204df4b1b4f77a62c24f1020f345d04afcc657e8c1273e373b53277e1516ef44faeec82e1b60b07207c5fbd30008001900310053005f008000a300c300e401000102015d01680169016b019201c101c801cd01d401da01fd02200000000000000201000000000000001700000000000000000000000000000243', '\x75547f7414c51d9fd9d99d0db8cae5770808215cc42826810410829a90f023c65ce07e844884ebdedd2459dcdb3d76f7c4536947c488118582bf2aa4923b0a1804b4586b29a16241a92d6dc1581544a4adedf3f5d9d7ca7bed7bb6afafb37b2124697affccde7cbff399cfe7339f99504c554caba2e25eb76c843b950788d1ead6436b49d832fd6e4b8fb5bad994a9e85ad035c1e36b240912a91d6c0cb8b5b8aab6b8c3aa6c9aab3cbec59aa5580a3183ae7c8f6f09b1c29d5eb22e4e4ccb4fa23155b6ec4a8ec7d792c66b8810d6dfaeb07fb48e7214d0da012c668c1b7f9d74fd4a8fafec7e92b041cb06c9d09914519e0aa9acec1c8a6919bd3995975ff0019ee0cacc9de8f71b4aaca5ce882b26092c8d2b11e2ec546713f3c851b244371c7289fb065926ec59a7a749d6e40e1269767669d22344653dcb0d3d468cb416d6e3259a1c55b48e6b94577b7cbe78880c0a76feb105ceffc41a8f2fa0294cb83f1e5389ad216012a3416bd783aedc21f9cb64b3936de7a0d12a0aa9486fa3e574f6053c656ad1b4e2e9ee929b66dc2c6595de9275ab34f3368966d071743cbd8e4af4fabde515b3665756d11b68269d48ddf4263a63efdc79b7cf5f50edd83167a19fd12501264bb302861eb74820662861e27f48d748a0236d0f3bcc5acb3294102bfb1331363371d84c8bacc6c9907d4c513d6997e3aae5ccb75e3591495ba2ca1d264bc59a21d306adcd634aed66bf216b66bb6e44896117bcc1e5d495c91da3135cc0f5f7f3b87ef192a5cb1a8aef6ebca7c923e53597974bcb19bc8fd1d03a5ad3c96216a63fb4abc04334eb891966276f39f1ccbd4661d83c434b9f6d2ad0b2f29ccfdf1a08bab25934f4684c37158b2c564994f964b2536f309b9d25b24a0b3233aa6816cd76b9c6b9ae7cca58ae6234db6c9ef7ad5e1394f2be2557544821b6a65e093b4b8c04cda7393437d9de710ebb48e785b4b2b66bd264a62d94898a68de88dafdaa5dabaa92428ca9271e0d118379d914b7e4904a6a0d434eb0cbe08c293d660b58c76234759880b1ccd863a6c5b26b53389afd03f67eb36649213a8916251f4cd8741fa293e9d4d18d8fd88d1b36b0c61b7bbf6377513a650c591b374a21bfa5afd7bc964ea7d1e9a361baeca6279e6030c5bd4fda30ddff0fa4ddd0a399701b2d19d1f0cc56bb61f66c29e484b69e8495a8aca69d1a03a9b2327d2e442516f1c655e21c37f3c65234d9f6261d5d272e0d9afdb6112f519d8ad9a9c456d92fc283757a5cb3ec4f45733e83ae82e01820e9a41706c744b28bf45617a4a5f4968b78c7b34b9f6b7bfe8586e217bfd7f8d2ce82bc5df2cee6aaaa9c9e10bd83de456bce5fbdf5f6a5cf297d3967b7d42bb539913422ec618964f2573e4b83a48650f20aaa65b9b9b9a727ab6a4f808520663a97783889619948ed7322b17f9f63c860c0aec537d517b1cb07fa7ab37bf39d77e4e0213a8756d38523b86597be96fd7ade0f255ad1fb867d983fa2b37acbd9c78fdf4a3ae93c1aa395bbede5c7fafb930ee2cf22ce8669c786f1499eb0abef9ca073e9bcd4c98da7e8ed743e5d907aeff42f9cdddf7d3f1096438ab6322cc72c59d15ca7471cf6af5529bf593e79520a8dce407e3a4dff6379bec42c3f752a470a39f8fdfd575996f7d03b931fee7266077e37ea492a709ea4912be82226f8427f80bd53c44a5eb4657c763159648f9f171d76d50b37144e9a7c63d91d77de5553bba86e85f7de7044591bd58cf8fa87bffde8639b1edffcd496a7b77d77fbf7933fd8fbcaab878fbcf9939f1e7ffbe7bffcd599dffcf6ecb90f3efaf893f39f5ebaec3774dd3afb87d22c00bb760f00c821fef77ffc0264802c3009148152500d6ac132e00351b0097481cda01b6c01cf811eb01ff48157c121f01a7803bc09de0247c171700abc0fce828fc05fc1bf60169c0ae7c27ae8853254e126d80537c36eb8053e03b7c17df01578001e8487e1ebf0083c0a8fc1e3f06df80e3c09df8567e000fc045e825fc0bfc0bfc17f70199c9babe416724bb9164ee70ccee2d67309ee616e03b79ddbc9ede10e73a7b9cfb92fb9afb8af5106ca45f9a8104d465350119a86a6a385a80135a226d48cbc6825d2d03a64a26eb40325511f3a848ea00fd17974095d46dfa07fa3fff090c77c063f9e9fce97f033f8997c19bf98bf9b6fe29bf915fc5a5ee535dee4bbf9adfc76fe59fe00dfcf0ff097f97f0a138442a144a811560b414116c20211a8b051d82474093b857d429ff09e7046f852f84af81a67600967e26c9c8b27e329b80817e379783eaec6357811aec70df81ebc02fbb01fb7e135388c13f811fc287e0c3f8e9fc44fe1a7f156bc03bf8477e3fdb80f9fc01fe32bf81b118abc88c571a24b2c11678a95e21c71815823d689cbc44671b9f882b84b7c59dc039c1f07d323f8f3e0f8a7f4201efc2f', '18609DC4-DA06-4240-A6C2-A18E33980E34', 2, '{}');
INSERT INTO z_primarykey VALUES (1, 'Guide', 0, 0);
INSERT INTO z_primarykey VALUES (2, 'Trip', 0, 0);
INSERT INTO z_primarykey VALUES (3, 'Cruise', 2, 0);
INSERT INTO z_primarykey VALUES (16003, 'TRANSACTIONSTRING', 0, 1);
INSERT INTO z_primarykey VALUES (16002, 'TRANSACTION', 0, 6);
INSERT INTO z_primarykey VALUES (16001, 'CHANGE', 0, 10);
INSERT INTO z_receipt VALUES ('C67DD84B-7DDB-4459-988F-C9C90420E0C2', 6, '2026-12-30 05:25:55.020882+00');
INSERT INTO zguide VALUES (1, 1, 1, 'Hal');
INSERT INTO zguide VALUES (2, 1, 1, 'Gus');
INSERT INTO ztrip VALUES (2, 3, 4, NULL, 2, 12, 1, 2048, NULL, 'Bo', 'Fjords', 'Oslo', 'Hull', 'north', 'Bergen');
INSERT INTO ztrip VALUES (1, 2, 2, true, 2, NULL, NULL, 3072, 1234.567890123456789012345, 'Ann', 'Alps', 'Bern', 'Ely', 'south', NULL);
SELECT pg_catalog.setval('z_keys_zguide', 2, true);
SELECT pg_catalog.setval('z_keys_ztrip', 3, true);
ALTER TABLE ONLY achange
    ADD CONSTRAINT achange_pkey PRIMARY KEY (z_pk);
ALTER TABLE ONLY atransaction
    ADD CONSTRAINT atransaction_pkey PRIMARY KEY (z_pk);
ALTER TABLE ONLY atransactionstring
    ADD CONSTRAINT atransactionstring_pkey PRIMARY KEY (z_pk);
ALTER TABLE ONLY z_metadata
    ADD CONSTRAINT z_metadata_pkey PRIMARY KEY (z_version);
ALTER TABLE ONLY z_primarykey
    ADD CONSTRAINT z_primarykey_pkey PRIMARY KEY (z_ent);
ALTER TABLE ONLY z_receipt
    ADD CONSTRAINT z_receipt_pkey PRIMARY KEY (z_writer);
ALTER TABLE ONLY zguide
    ADD CONSTRAINT zguide_pkey PRIMARY KEY (z_pk);
ALTER TABLE ONLY ztrip
    ADD CONSTRAINT ztrip_pkey PRIMARY KEY (z_pk);
CREATE INDEX achange_ztransactionid_index ON achange USING btree (ztransactionid NULLS FIRST);
CREATE INDEX atransaction_zauthorts_index ON atransaction USING btree (zauthorts NULLS FIRST);
CREATE INDEX atransaction_zbundleidts_index ON atransaction USING btree (zbundleidts NULLS FIRST);
CREATE INDEX atransaction_zcontextnamets_index ON atransaction USING btree (zcontextnamets NULLS FIRST);
CREATE INDEX atransaction_zprocessidts_index ON atransaction USING btree (zprocessidts NULLS FIRST);
CREATE INDEX z_transaction_transactionauthorindex ON atransaction USING btree (zauthor NULLS FIRST);
CREATE INDEX z_transaction_transactiontimestampindex ON atransaction USING btree (ztimestamp NULLS FIRST);
CREATE UNIQUE INDEX z_transactionstring_unique_name ON atransactionstring USING btree (zname NULLS FIRST);
CREATE UNIQUE INDEX z_trip_unique_name ON ztrip USING btree (zname1 NULLS FIRST);
CREATE INDEX ztrip_z_ent_index ON ztrip USING btree (z_ent NULLS FIRST);
CREATE INDEX ztrip_zcaptain_index ON ztrip USING btree (zcaptain NULLS FIRST);
CREATE INDEX ztrip_zguide1_index ON ztrip USING btree (zguide1 NULLS FIRST);
