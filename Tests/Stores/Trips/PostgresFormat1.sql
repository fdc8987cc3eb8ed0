-- A PostgreSQL store of format 1, as pg_dump --inserts prints it, without its settings and the name of its schema.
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
    zguide bigint,
    zcabin bigint,
    zcaptain bigint,
    zguide1 boolean,
    z_fok_guide bigint,
    zprice numeric,
    zname text COLLATE pg_catalog.ucs_basic,
    zzone text COLLATE pg_catalog.ucs_basic,
    ztown text COLLATE pg_catalog.ucs_basic,
    zname1 text COLLATE pg_catalog.ucs_basic,
    ztown1 text COLLATE pg_catalog.ucs_basic,
    ztown2 text COLLATE pg_catalog.ucs_basic
);
INSERT INTO achange VALUES (1, 16001, NULL, 0, 2, 1, 1, NULL, NULL, NULL);
INSERT INTO achange VALUES (2, 16001, NULL, 0, 3, 2, 1, NULL, NULL, NULL);
INSERT INTO achange VALUES (3, 16001, NULL, 0, 2, 3, 1, NULL, NULL, NULL);
INSERT INTO achange VALUES (4, 16001, NULL, 0, 1, 1, 1, NULL, NULL, NULL);
INSERT INTO achange VALUES (5, 16001, NULL, 0, 1, 2, 1, NULL, NULL, NULL);
INSERT INTO achange VALUES (6, 16001, NULL, 1, 3, 2, 2, '\x0020', NULL, NULL);
INSERT INTO achange VALUES (7, 16001, NULL, 1, 3, 2, 3, '\x8800', NULL, NULL);
INSERT INTO achange VALUES (8, 16001, NULL, 1, 3, 2, 4, '\x0080', NULL, NULL);
INSERT INTO achange VALUES (9, 16001, NULL, 1, 2, 1, 5, '\x21', NULL, NULL);
INSERT INTO achange VALUES (10, 16001, NULL, 2, 2, 3, 6, NULL, NULL, '\x4379');
INSERT INTO atransaction VALUES (1, 16002, NULL, NULL, 1, NULL, 1, 820297546.0377046, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransaction VALUES (2, 16002, NULL, NULL, 1, NULL, 1, 820297546.0442895, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransaction VALUES (3, 16002, NULL, NULL, 1, NULL, 1, 820297546.0466667, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransaction VALUES (4, 16002, NULL, NULL, 1, NULL, 1, 820297546.0489284, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransaction VALUES (5, 16002, NULL, NULL, 1, NULL, 1, 820297546.0506595, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransaction VALUES (6, 16002, NULL, NULL, 1, NULL, 1, 820297546.053712, NULL, NULL, NULL, NULL, NULL);
INSERT INTO atransactionstring VALUES (1, 16003, NULL, 'trips');
INSERT INTO z_metadata VALUES (1, '0B9DE47A-F663-445E-8E4F-3AB2C1651480', '\x62706c6973743030d60102030405060708090a11125f101e4e5353746f72654d6f64656c56657273696f6e436865636b73756d4b65795b4e5353746f7265547970655f101e4e5353746f72654d6f64656c56657273696f6e4964656e746966696572735f10194e5353746f72654d6f64656c56657273696f6e4861736865735f101f4e5353746f72654d6f64656c56657273696f6e4861736865734469676573745f10204e5353746f72654d6f64656c56657273696f6e48617368657356657273696f6e5f102c393554485955674c4d6a2b4339304366753254452b4f715a6a6146413579757755676f74395a61497a58493d5a506f737467726553514ca0d30b0c0d0e0f105643727569736555477569646554547269704f10209259fbf4857f2fe8e52a34608286ec3ea8e18836ee83e79fe14abb905e9131fa4f1020f345d04afcc657e8c1273e373b53277e1516ef44faeec82e1b60b07207c5fbd34f1020aded5270cd7714136ddfa1347324dceddcf609a4a35b2118b0c1f35dd590a5015f1058736250783847695243706170676e5576464651533453783158754156574272342f37426668435a31704a4130505633482f386c6b6c565873344f63455a5573556972664d37786954582b4178612b6f7a644e666e4c673d3d100300080015003600420063007f00a100c400f300fe00ff0106010d01130118013b015e018101dc00000000000002010000000000000013000000000000000000000000000001de', '\x75557b7454c51d9eb9736736c815369bc726042486158c28092422f2342624c4905dccee86089aedddcd24b972f7def5debbe26ac5b145444a95e203a8b525bb828a8ff8406a1069a0a8a0620ba6ca4390dad3d3e3e9b1ada5ede9a9ed69e7de0d21d174ff993bf3fbcd37dfeffb7d331b4da88a695556dee2938d58b7722735da7c7af4761ab3cc90cfd2136d3ebe642aba16718ff7079b688a76d40c26867d5a52555b7d315536cd15fee062cd522c859a11b7d71faca756acbb85de91a4a615a2f1842a5b7624df1f6ccde23576509edfa9f019bb91090cb01b06882b67cc2563a54b97fb833356d1940d3a63900c9bce101319ce78f2f21961d7b06999426fd14764bc3bb7a038143294446bad91544c1a6e482a1dd439a9d626e697e3b45e371c72a95b0759a6ec5527a759d6e42eda11704e69d63ba8ca7396197a821ad95a784e0bd5e4b8a2755da47c9b3f184c46e960c1ce8c6f70e6a9767f30ac29bcf05032a152bb86b0498d46ad538fb80b86ca5f229bddfc38078d5531c85cec6a3683cd3c4d2e9b5c7a79d914df1553a75d2979caaff24c97aebe4662396c0cbb848d6512bb746745e5cc5955d56c1ccb65456c0abb824ddd39fbba39d7cf9de7c871edfc10a74bc3bc2ccd0a1b7ad2a2e184a1c468e86e5da3e1aeac3cbc9935966528511e0ea5127ca578d84aabac26e9907cbca23ada292755cb596fbb20222fad5e95bb4cee8af621d106a52de495dac92143d6cc4edd8853c30eb444963177aeb08f8d7703f757a748dde2fa86258d6537352d6df64b85818a0a6919870f721a5a575bd6595cc2ec8776017888661d3563bcf39663cf828b1486ad73b46c6f33e1d6e5c783a1b630ef6fa3197082b2ba32505bb758a5712e95999b53cd3c6ef71896e73eff6996d90a4e6d65d3d25b6f930adb239595d27764bebb4e89399b8d14f3b27c5690a69dc789bba3ebf4c53d83e544783d722e2a65852362b7afb263d5d592ccd9f993f12835b8e36b0c434ea5359ba4aeb1e26f33084466ce94ee90d90436396d5af6914956c2268e96b87ab57497dc62e96c52cf3d76e277d965a3b05bb346924396be5a63a5ecf2d160eebf5ffa9e1cea34f4382beb79c0065af77f6072e126e61b117b68831d9b354b921db3d5d1981297d56cb5a3805455498eb654a5166d49aabcd379f6d4b4144db6e5ce5ace6973a366bf49b485aa4ec4ec56122bec9b7c57ad9ed42cfb53d19ccf88bb28320a48d6a11322a322d94176951bb22b59f919f2f0230d9b56fc687363d9a38f353dfe4451e196c81381eaeafcad329bcf16b245a72edc56fbb2e697ff38ff49e927d24ac76046077f103a72c5f367b3203f1d42292c9a178904025bb77aaa7f16e64e4e98cee51b4e6298813369c7b799b4234873d292a32abd68c1cc8e981ddeb9a327afc7ebdcff679f63d56c2e9b37825b5ef9f3792f14be28b14a56d1f332ef64ef2b3d1576435f6b1f02750c9879dd71e09ed7d9aced36dc1b7d7d69e78437630e81ac82c3f8a5dfb2a3fbdf62d7b2d999fe3507d8756c0ebb3ef3cb436f3b6c0ebe138ec951455b1e931396ac68eec3239affde2ac91b88f4f74bf2373de1cd1aeb5b2df04abc05070ee44bb283dfd7778165c556b6207d6c8bb3faebe3df785a8a9ca765e40e56c305f8a42fccdf1b6aa54fda659c3a992eb5c74f4b7bddb578dc84928993662c58b8e8869a1b6b6f6eb925cafff7d478c2b83375f7bdf7b1efaf7d70fd0f36fe70db53db7b9e7e66d74bafeefef9de7dbf78f7f091f73f38fae1af3e1af8cdc7274e9f0919ba6e1dfbacdc03e0baed03000a483c7beeb720077840092805e5601ea8014b4010c4c15ab00eac071bc046f038780a3c0b768117c04be065b01bec016f80bd603f781bbc078e814fc09fc0d7d00327c3d9b00eb64019aa702d5c07d7c30d70237c186e82cfc0e7e0f3f045d80b5f81afc1bd701fdc0ffbe1417808be038fc20178127e067f0fff08ff02ff21e4083ea14a982f3408ad822e188225ac1652c23dc2bdc266e149e169a157382c9c13be10be14fe2afc178d45e3901b79501e2a405e548916a045a806d5a27ad484a288a22eb4063d881e419bd116b40dbd8a76a33da80fed47fde8203a8dcea273e873f407f48508442cbac4316299384d2c17a78b9562837893b8548c894971a3b84dec15df158f8b67c47fe202ecc5c5b8044fc273f05c3c1f2fc4411cc1517c1f7e00f7e01d7817eec787f011fc3e3e8a07f0c7f8043e85ff8cbfc2e7f1dff1bff0bf09246e924f8a49099948a690a9643aa92175a4913491667233099230594e569228e92609629087c876f22639488e900fc887e4183941be247f235f93ffb804578e6baccbedca7315b9da5d3157a76b15707e02cc8ee07783e3e7d9c165fd0f', '48895647-B244-4D90-85E6-26DE2EEE64E7', 2, '{}');
INSERT INTO z_primarykey VALUES (1, 'Guide', 0, 0);
INSERT INTO z_primarykey VALUES (2, 'Trip', 0, 0);
INSERT INTO z_primarykey VALUES (3, 'Cruise', 2, 0);
INSERT INTO z_primarykey VALUES (16003, 'TRANSACTIONSTRING', 0, 1);
INSERT INTO z_primarykey VALUES (16002, 'TRANSACTION', 0, 6);
INSERT INTO z_primarykey VALUES (16001, 'CHANGE', 0, 10);
INSERT INTO z_receipt VALUES ('7D9D9538-2DB7-42BF-824B-4F3F96D10B39', 6, '2026-12-30 04:25:46.051662+00');
INSERT INTO zguide VALUES (1, 1, 1, 'Hal');
INSERT INTO zguide VALUES (2, 1, 1, 'Gus');
INSERT INTO ztrip VALUES (2, 3, 4, 2, 12, 1, NULL, 2048, NULL, 'Fjords', 'north', 'Bergen', 'Bo', 'Hull', 'Oslo');
INSERT INTO ztrip VALUES (1, 2, 2, 2, NULL, NULL, true, 3072, 1234.567890123456789012345, 'Alps', 'south', NULL, 'Ann', 'Ely', 'Bern');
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
CREATE UNIQUE INDEX z_trip_unique_name ON ztrip USING btree (zname NULLS FIRST);
CREATE INDEX ztrip_z_ent_index ON ztrip USING btree (z_ent NULLS FIRST);
CREATE INDEX ztrip_zcaptain_index ON ztrip USING btree (zcaptain NULLS FIRST);
CREATE INDEX ztrip_zguide_index ON ztrip USING btree (zguide NULLS FIRST);
