BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v3.2.0.a');
CREATE TABLE optsvc_alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT optsvc_alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "optsvc_alembic_version" VALUES('2');
CREATE TABLE optsvc_attachments (
	uid TEXT NOT NULL, 
	trial_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (uid, trial_id, name)
);
INSERT INTO "optsvc_attachments" VALUES('633f782693aa4f628d43cf59352517f1',3,'log',X'54726163656261636B20286D6F737420726563656E742063616C6C206C617374293A0A202046696C6520222F746D702F772F73616D706C65722F72322F66782F6F626A6563746976652E7079222C206C696E6520392C20696E2073636F72655F616E645F73697A650A2020202072616973652056616C75654572726F722822646976657267656422290A56616C75654572726F723A2064697665726765640A');
CREATE TABLE optsvc_changes (
	uid TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	time DOUBLE NOT NULL, 
	trial_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	gains TEXT, 
	PRIMARY KEY (uid, revision)
);
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',1,1798879737.98102,1,0,'RUNNING','{"datetime_start": "2027-01-02 08:48:57.967359"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',2,1.79887973799699258802e+09,1,0,'RUNNING','{"user_attrs": {"worker": "node-a-240d25ab-1.1"}, "system_attrs": {"population": {"version": 1, "size": 3, "slot": 0, "generation": 0, "group": "explore", "position": {}, "velocity": {}}}}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',3,1.79887973800701045984e+09,1,0,'RUNNING','{"user_attrs": {"generation": 0, "group": "explore"}, "system_attrs": {"constraints:fits": -1.0}, "params": {"width": [58.0, "{\"name\": \"IntDistribution\", \"attributes\": {\"log\": true, \"step\": 1, \"low\": 1, \"high\": 64}}"], "rate": [0.8019374472056162, "{\"name\": \"FloatDistribution\", \"attributes\": {\"step\": null, \"low\": 0.0, \"high\": 1.0, \"log\": false}}"]}}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',4,1.79887973801799416545e+09,1,0,'COMPLETE','{"user_attrs": {"seconds": 0.0142, "software": "optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"}, "values": {"0": 0.8915923986646108, "1": 58.0}, "datetime_complete": "2027-01-02 08:48:58.008781"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',5,1798879738.019,2,1,'RUNNING','{"datetime_start": "2027-01-02 08:48:58.018854"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',6,1.79887973803400707251e+09,2,1,'COMPLETE','{"user_attrs": {"worker": "node-a-240d25ab-1.1", "generation": 0, "group": "explore", "seconds": 0.0148, "software": "optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"}, "system_attrs": {"population": {"version": 1, "size": 3, "slot": 1, "generation": 0, "group": "explore", "position": {"rate": [0.741194022015005], "width": [0.5638069601099874]}, "velocity": {}}, "constraints:fits": 1.0}, "params": {"width": [22.0, "{\"name\": \"IntDistribution\", \"attributes\": {\"log\": true, \"step\": 1, \"low\": 1, \"high\": 64}}"], "rate": [0.8705970110075025, "{\"name\": \"FloatDistribution\", \"attributes\": {\"step\": null, \"low\": 0.0, \"high\": 1.0, \"log\": false}}"]}, "values": {"0": 0.8172033099777596, "1": 22.0}, "datetime_complete": "2027-01-02 08:48:58.034489"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',7,1.79887973803501272206e+09,3,2,'RUNNING','{"datetime_start": "2027-01-02 08:48:58.034901"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',8,1798879738.03799,3,2,'RUNNING','{"user_attrs": {"worker": "node-a-240d25ab-1.1", "generation": 0, "group": "explore", "seconds": 0.003}, "system_attrs": {"population": {"version": 1, "size": 3, "slot": 2, "generation": 0, "group": "explore", "position": {"rate": [-0.7568938457743001], "width": [-0.05203317760342019]}, "velocity": {}}, "constraints:fits": -1.0}, "params": {"width": [5.0, "{\"name\": \"IntDistribution\", \"attributes\": {\"log\": true, \"step\": 1, \"low\": 1, \"high\": 64}}"], "rate": [0.12155307711284996, "{\"name\": \"FloatDistribution\", \"attributes\": {\"step\": null, \"low\": 0.0, \"high\": 1.0, \"log\": false}}"]}}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',9,1.79887973804000163074e+09,3,2,'FAIL','{"user_attrs": {"software": "optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6", "failure": "ValueError: diverged (objective.py, line 9)"}, "datetime_complete": "2027-01-02 08:48:58.039304"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',10,1.79887973804000163074e+09,4,3,'RUNNING','{"datetime_start": "2027-01-02 08:48:58.040330"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',11,1.79887973856098055836e+09,4,3,'COMPLETE','{"user_attrs": {"worker": "node-a-240d25ab-1.1", "generation": 1, "group": "explore", "seconds": 0.5202, "software": "optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"}, "system_attrs": {"population": {"version": 1, "size": 3, "slot": 0, "generation": 1, "group": "explore", "position": {"rate": [1.0], "width": [1.0]}, "velocity": {}}, "constraints:fits": -1.0}, "params": {"width": [64.0, "{\"name\": \"IntDistribution\", \"attributes\": {\"log\": true, \"step\": 1, \"low\": 1, \"high\": 64}}"], "rate": [1.0, "{\"name\": \"FloatDistribution\", \"attributes\": {\"step\": null, \"low\": 0.0, \"high\": 1.0, \"log\": false}}"]}, "values": {"0": 0.734375, "1": Infinity}, "datetime_complete": "2027-01-02 08:48:58.561309"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',12,1.79887973856600975994e+09,5,4,'RUNNING','{"datetime_start": "2027-01-02 08:48:58.565933"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',13,1.79887973857799911498e+09,5,4,'COMPLETE','{"user_attrs": {"worker": "node-a-240d25ab-1.1", "generation": 1, "group": "explore", "seconds": 0.0118, "software": "optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"}, "system_attrs": {"population": {"version": 1, "size": 3, "slot": 1, "generation": 1, "group": "explore", "position": {"rate": [0.27891601088843915], "width": [1.0]}, "velocity": {}}, "constraints:fits": -1.0}, "params": {"width": [64.0, "{\"name\": \"IntDistribution\", \"attributes\": {\"log\": true, \"step\": 1, \"low\": 1, \"high\": 64}}"], "rate": [0.6394580054442196, "{\"name\": \"FloatDistribution\", \"attributes\": {\"step\": null, \"low\": 0.0, \"high\": 1.0, \"log\": false}}"]}, "values": {"0": 0.96492646471752, "1": 64.0}, "datetime_complete": "2027-01-02 08:48:58.578592"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',14,1.79887973857900500297e+09,6,5,'RUNNING','{"datetime_start": "2027-01-02 08:48:58.579017"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',15,1.79887973859401202204e+09,6,5,'COMPLETE','{"user_attrs": {"worker": "node-a-240d25ab-1.1", "generation": 1, "group": "exploit", "seconds": 0.0147, "software": "optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"}, "system_attrs": {"population": {"version": 1, "size": 3, "slot": 2, "generation": 1, "group": "exploit", "position": {"rate": [-0.22668859972261238], "width": [-1.0]}, "velocity": {}}, "constraints:fits": -1.0}, "params": {"width": [1.0, "{\"name\": \"IntDistribution\", \"attributes\": {\"log\": true, \"step\": 1, \"low\": 1, \"high\": 64}}"]}, "values": {"0": 0.0, "1": 1.0}, "datetime_complete": "2027-01-02 08:48:58.594363"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',16,1.79887973859401202204e+09,7,6,'RUNNING','{"datetime_start": "2027-01-02 08:48:58.594763"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',17,1.79887973861400794978e+09,7,6,'COMPLETE','{"user_attrs": {"worker": "node-a-240d25ab-1.1", "generation": 2, "group": "exploit", "seconds": 0.0142, "software": "optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"}, "system_attrs": {"population": {"version": 1, "size": 3, "slot": 0, "generation": 2, "group": "exploit", "position": {"rate": [0.6038748944112324], "width": [-0.15250158545888948]}, "velocity": {}}, "constraints:fits": -1.0}, "params": {"width": [4.0, "{\"name\": \"IntDistribution\", \"attributes\": {\"log\": true, \"step\": 1, \"low\": 1, \"high\": 64}}"], "rate": [0.8019374472056162, "{\"name\": \"FloatDistribution\", \"attributes\": {\"step\": null, \"low\": 0.0, \"high\": 1.0, \"log\": false}}"]}, "values": {"0": 0.6588337779749557, "1": 4.0}, "datetime_complete": "2027-01-02 08:48:58.609608"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',18,1.79887973861400794978e+09,8,7,'RUNNING','{"datetime_start": "2027-01-02 08:48:58.614224"}');
INSERT INTO "optsvc_changes" VALUES('633f782693aa4f628d43cf59352517f1',19,1.79887973862998032563e+09,8,7,'COMPLETE','{"user_attrs": {"worker": "node-a-240d25ab-1.1", "generation": 2, "group": "explore", "seconds": 0.0156, "software": "optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"}, "system_attrs": {"population": {"version": 1, "size": 3, "slot": 1, "generation": 2, "group": "explore", "position": {"rate": [0.8901377713299856], "width": [-0.22513376777709612]}, "velocity": {}}, "constraints:fits": -1.0}, "params": {"width": [3.0, "{\"name\": \"IntDistribution\", \"attributes\": {\"log\": true, \"step\": 1, \"low\": 1, \"high\": 64}}"], "rate": [0.9450688856649928, "{\"name\": \"FloatDistribution\", \"attributes\": {\"step\": null, \"low\": 0.0, \"high\": 1.0, \"log\": false}}"]}, "values": {"0": 0.4685803536795883, "1": 3.0}, "datetime_complete": "2027-01-02 08:48:58.630505"}');
CREATE TABLE optsvc_format (
	version INTEGER NOT NULL
);
INSERT INTO "optsvc_format" VALUES(2);
CREATE TABLE optsvc_incidents (
	worker TEXT NOT NULL, 
	host TEXT NOT NULL, 
	device TEXT, 
	state TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	time DOUBLE NOT NULL, 
	PRIMARY KEY (worker)
);
CREATE TABLE optsvc_leases (
	uid TEXT NOT NULL, 
	trial_id INTEGER NOT NULL, 
	worker TEXT, 
	deaths INTEGER NOT NULL, mark INTEGER, claimed DOUBLE DEFAULT '0' NOT NULL, 
	PRIMARY KEY (uid, trial_id)
);
CREATE TABLE optsvc_records (
	digest TEXT NOT NULL, 
	content BLOB NOT NULL, 
	PRIMARY KEY (digest)
);
CREATE TABLE optsvc_refusals (
	uid TEXT NOT NULL, 
	trial_id INTEGER NOT NULL, 
	worker TEXT NOT NULL, 
	host TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	PRIMARY KEY (uid, trial_id, worker)
);
CREATE TABLE optsvc_studies (
	uid TEXT NOT NULL, 
	study_id INTEGER NOT NULL, 
	"spec" TEXT NOT NULL, 
	budget INTEGER NOT NULL, 
	stopped BOOLEAN NOT NULL, 
	started DOUBLE, time_limit DOUBLE, active BOOLEAN DEFAULT 1 NOT NULL, complete INTEGER DEFAULT '0' NOT NULL, pruned INTEGER DEFAULT '0' NOT NULL, failed INTEGER DEFAULT '0' NOT NULL, abandoned INTEGER DEFAULT '0' NOT NULL, running INTEGER DEFAULT '0' NOT NULL, waiting INTEGER DEFAULT '0' NOT NULL, created INTEGER DEFAULT '0' NOT NULL, revision INTEGER DEFAULT '0' NOT NULL, seconds DOUBLE DEFAULT '0' NOT NULL, lowest DOUBLE, highest DOUBLE, sign INTEGER, target DOUBLE, plateau INTEGER, min_improvement DOUBLE, improved_to DOUBLE, unimproved INTEGER DEFAULT '0' NOT NULL, epochs BIGINT DEFAULT '0' NOT NULL, epoch_budget BIGINT, time_budget DOUBLE, 
	PRIMARY KEY (uid)
);
INSERT INTO "optsvc_studies" VALUES('633f782693aa4f628d43cf59352517f1',1,'{"name":"front-score_and_size-guided-sao-seed0","group":"front","first_name":null,"search":{"model":"auto","objective":"objective.py:score_and_size","sampler":"guided-sao","trials":8,"workers":1,"seed":0,"training_seed":null,"score":null,"space":"default","ranges":{},"start_from_defaults":true,"population_size":null,"dual_population":false,"pruner":"none","pruner_options":{},"time_limit":null,"trial_time_limit":null,"checkpoint_every":60.0,"checkpoint_limit":4000.0,"target":null,"plateau":null,"min_improvement":0.0,"start_from":null,"start_from_best":5,"direction":["maximize","minimize"],"metric_names":["score","size"]},"task":null,"data":null,"data_settings":null,"retirements":{},"code":"1189ce8f9d8c4e22d1aadc784677d10c29566522d611091c861b5bff1459899a","space":{},"definition":{},"samplers":{},"models":{},"plugins":{},"helpers":{"objective":{}},"scoring":1,"version":"0.2.0.dev0","sequential":false,"inherited":0}',8,0,1798879737.98102,NULL,0,7,0,1,0,0,0,8,19,0.640191,0.0,0.96492646471752,-1,NULL,NULL,0.0,-0.96492646471752,3,8,NULL,NULL);
CREATE TABLE optsvc_workers (
	worker TEXT NOT NULL, 
	host TEXT NOT NULL, 
	pid INTEGER NOT NULL, 
	device TEXT, 
	uid TEXT, 
	expires DOUBLE NOT NULL, 
	PRIMARY KEY (worker)
);
CREATE TABLE studies (
	study_id INTEGER NOT NULL, 
	study_name VARCHAR(512) NOT NULL, 
	PRIMARY KEY (study_id)
);
INSERT INTO "studies" VALUES(1,'front-score_and_size-guided-sao-seed0');
CREATE TABLE study_directions (
	study_direction_id INTEGER NOT NULL, 
	direction VARCHAR(8) NOT NULL, 
	study_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	PRIMARY KEY (study_direction_id), 
	UNIQUE (study_id, objective), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_directions" VALUES(1,'MAXIMIZE',1,0);
INSERT INTO "study_directions" VALUES(2,'MINIMIZE',1,1);
CREATE TABLE study_system_attributes (
	study_system_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_system_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_system_attributes" VALUES(1,1,'optsvc_uid','"633f782693aa4f628d43cf59352517f1"');
INSERT INTO "study_system_attributes" VALUES(2,1,'study:metric_names','["score", "size"]');
CREATE TABLE study_user_attributes (
	study_user_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_user_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_user_attributes" VALUES(1,1,'sampler','"guided-sao"');
INSERT INTO "study_user_attributes" VALUES(2,1,'objective','"objective.py:score_and_size"');
CREATE TABLE trial_heartbeats (
	trial_heartbeat_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	heartbeat DATETIME NOT NULL, 
	PRIMARY KEY (trial_heartbeat_id), 
	UNIQUE (trial_id), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_intermediate_values (
	trial_intermediate_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	intermediate_value FLOAT, 
	intermediate_value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_intermediate_value_id), 
	UNIQUE (trial_id, step), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_params (
	param_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	param_name VARCHAR(512), 
	param_value FLOAT, 
	distribution_json TEXT, 
	PRIMARY KEY (param_id), 
	UNIQUE (trial_id, param_name), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_params" VALUES(1,1,'width',58.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 64}}');
INSERT INTO "trial_params" VALUES(2,1,'rate',8.01937447205616216194e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(3,2,'width',22.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 64}}');
INSERT INTO "trial_params" VALUES(4,2,'rate',8.70597011007502530333e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(5,3,'width',5.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 64}}');
INSERT INTO "trial_params" VALUES(6,3,'rate',1.21553077112849960972e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(7,4,'width',64.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 64}}');
INSERT INTO "trial_params" VALUES(8,4,'rate',1.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(9,5,'width',64.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 64}}');
INSERT INTO "trial_params" VALUES(10,5,'rate',6.39458005444219601542e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(11,6,'width',1.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 64}}');
INSERT INTO "trial_params" VALUES(12,7,'width',4.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 64}}');
INSERT INTO "trial_params" VALUES(13,7,'rate',8.01937447205616216194e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
INSERT INTO "trial_params" VALUES(14,8,'width',3.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 64}}');
INSERT INTO "trial_params" VALUES(15,8,'rate',9.45068885664992808237e-01,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1.0, "log": false}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_system_attributes" VALUES(1,1,'population','{"version": 1, "size": 3, "slot": 0, "generation": 0, "group": "explore", "position": {}, "velocity": {}}');
INSERT INTO "trial_system_attributes" VALUES(2,1,'constraints:fits','-1.0');
INSERT INTO "trial_system_attributes" VALUES(3,2,'population','{"version": 1, "size": 3, "slot": 1, "generation": 0, "group": "explore", "position": {"rate": [0.741194022015005], "width": [0.5638069601099874]}, "velocity": {}}');
INSERT INTO "trial_system_attributes" VALUES(4,2,'constraints:fits','1.0');
INSERT INTO "trial_system_attributes" VALUES(5,3,'population','{"version": 1, "size": 3, "slot": 2, "generation": 0, "group": "explore", "position": {"rate": [-0.7568938457743001], "width": [-0.05203317760342019]}, "velocity": {}}');
INSERT INTO "trial_system_attributes" VALUES(6,3,'constraints:fits','-1.0');
INSERT INTO "trial_system_attributes" VALUES(7,4,'population','{"version": 1, "size": 3, "slot": 0, "generation": 1, "group": "explore", "position": {"rate": [1.0], "width": [1.0]}, "velocity": {}}');
INSERT INTO "trial_system_attributes" VALUES(8,4,'constraints:fits','-1.0');
INSERT INTO "trial_system_attributes" VALUES(9,5,'population','{"version": 1, "size": 3, "slot": 1, "generation": 1, "group": "explore", "position": {"rate": [0.27891601088843915], "width": [1.0]}, "velocity": {}}');
INSERT INTO "trial_system_attributes" VALUES(10,5,'constraints:fits','-1.0');
INSERT INTO "trial_system_attributes" VALUES(11,6,'population','{"version": 1, "size": 3, "slot": 2, "generation": 1, "group": "exploit", "position": {"rate": [-0.22668859972261238], "width": [-1.0]}, "velocity": {}}');
INSERT INTO "trial_system_attributes" VALUES(12,6,'constraints:fits','-1.0');
INSERT INTO "trial_system_attributes" VALUES(13,7,'population','{"version": 1, "size": 3, "slot": 0, "generation": 2, "group": "exploit", "position": {"rate": [0.6038748944112324], "width": [-0.15250158545888948]}, "velocity": {}}');
INSERT INTO "trial_system_attributes" VALUES(14,7,'constraints:fits','-1.0');
INSERT INTO "trial_system_attributes" VALUES(15,8,'population','{"version": 1, "size": 3, "slot": 1, "generation": 2, "group": "explore", "position": {"rate": [0.8901377713299856], "width": [-0.22513376777709612]}, "velocity": {}}');
INSERT INTO "trial_system_attributes" VALUES(16,8,'constraints:fits','-1.0');
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'worker','"node-a-240d25ab-1.1"');
INSERT INTO "trial_user_attributes" VALUES(2,1,'generation','0');
INSERT INTO "trial_user_attributes" VALUES(3,1,'group','"explore"');
INSERT INTO "trial_user_attributes" VALUES(4,1,'seconds','0.0142');
INSERT INTO "trial_user_attributes" VALUES(5,1,'software','"optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"');
INSERT INTO "trial_user_attributes" VALUES(6,2,'worker','"node-a-240d25ab-1.1"');
INSERT INTO "trial_user_attributes" VALUES(7,2,'generation','0');
INSERT INTO "trial_user_attributes" VALUES(8,2,'group','"explore"');
INSERT INTO "trial_user_attributes" VALUES(9,2,'seconds','0.0148');
INSERT INTO "trial_user_attributes" VALUES(10,2,'software','"optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"');
INSERT INTO "trial_user_attributes" VALUES(11,3,'worker','"node-a-240d25ab-1.1"');
INSERT INTO "trial_user_attributes" VALUES(12,3,'generation','0');
INSERT INTO "trial_user_attributes" VALUES(13,3,'group','"explore"');
INSERT INTO "trial_user_attributes" VALUES(14,3,'seconds','0.003');
INSERT INTO "trial_user_attributes" VALUES(15,3,'software','"optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"');
INSERT INTO "trial_user_attributes" VALUES(16,3,'failure','"ValueError: diverged (objective.py, line 9)"');
INSERT INTO "trial_user_attributes" VALUES(17,4,'worker','"node-a-240d25ab-1.1"');
INSERT INTO "trial_user_attributes" VALUES(18,4,'generation','1');
INSERT INTO "trial_user_attributes" VALUES(19,4,'group','"explore"');
INSERT INTO "trial_user_attributes" VALUES(20,4,'seconds','0.5202');
INSERT INTO "trial_user_attributes" VALUES(21,4,'software','"optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"');
INSERT INTO "trial_user_attributes" VALUES(22,5,'worker','"node-a-240d25ab-1.1"');
INSERT INTO "trial_user_attributes" VALUES(23,5,'generation','1');
INSERT INTO "trial_user_attributes" VALUES(24,5,'group','"explore"');
INSERT INTO "trial_user_attributes" VALUES(25,5,'seconds','0.0118');
INSERT INTO "trial_user_attributes" VALUES(26,5,'software','"optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"');
INSERT INTO "trial_user_attributes" VALUES(27,6,'worker','"node-a-240d25ab-1.1"');
INSERT INTO "trial_user_attributes" VALUES(28,6,'generation','1');
INSERT INTO "trial_user_attributes" VALUES(29,6,'group','"exploit"');
INSERT INTO "trial_user_attributes" VALUES(30,6,'seconds','0.0147');
INSERT INTO "trial_user_attributes" VALUES(31,6,'software','"optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"');
INSERT INTO "trial_user_attributes" VALUES(32,7,'worker','"node-a-240d25ab-1.1"');
INSERT INTO "trial_user_attributes" VALUES(33,7,'generation','2');
INSERT INTO "trial_user_attributes" VALUES(34,7,'group','"exploit"');
INSERT INTO "trial_user_attributes" VALUES(35,7,'seconds','0.0142');
INSERT INTO "trial_user_attributes" VALUES(36,7,'software','"optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"');
INSERT INTO "trial_user_attributes" VALUES(37,8,'worker','"node-a-240d25ab-1.1"');
INSERT INTO "trial_user_attributes" VALUES(38,8,'generation','2');
INSERT INTO "trial_user_attributes" VALUES(39,8,'group','"explore"');
INSERT INTO "trial_user_attributes" VALUES(40,8,'seconds','0.0156');
INSERT INTO "trial_user_attributes" VALUES(41,8,'software','"optsvc 0.2.0.dev0, Python 3.11.7, optuna 5.1.0, numpy 2.4.6"');
CREATE TABLE trial_values (
	trial_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	value FLOAT, 
	value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_value_id), 
	UNIQUE (trial_id, objective), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_values" VALUES(1,1,0,8.91592398664610819025e-01,'FINITE');
INSERT INTO "trial_values" VALUES(2,1,1,58.0,'FINITE');
INSERT INTO "trial_values" VALUES(3,2,0,8.1720330997775958437e-01,'FINITE');
INSERT INTO "trial_values" VALUES(4,2,1,22.0,'FINITE');
INSERT INTO "trial_values" VALUES(5,4,0,0.734375,'FINITE');
INSERT INTO "trial_values" VALUES(6,4,1,NULL,'INF_POS');
INSERT INTO "trial_values" VALUES(7,5,0,0.96492646471752,'FINITE');
INSERT INTO "trial_values" VALUES(8,5,1,64.0,'FINITE');
INSERT INTO "trial_values" VALUES(9,6,0,0.0,'FINITE');
INSERT INTO "trial_values" VALUES(10,6,1,1.0,'FINITE');
INSERT INTO "trial_values" VALUES(11,7,0,6.58833777974955681067e-01,'FINITE');
INSERT INTO "trial_values" VALUES(12,7,1,4.0,'FINITE');
INSERT INTO "trial_values" VALUES(13,8,0,4.68580353679588279547e-01,'FINITE');
INSERT INTO "trial_values" VALUES(14,8,1,3.0,'FINITE');
CREATE TABLE trials (
	trial_id INTEGER NOT NULL, 
	number INTEGER, 
	study_id INTEGER, 
	state VARCHAR(8) NOT NULL, 
	datetime_start DATETIME, 
	datetime_complete DATETIME, 
	PRIMARY KEY (trial_id), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-02 08:48:57.967359','2027-01-02 08:48:58.008781');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-02 08:48:58.018854','2027-01-02 08:48:58.034489');
INSERT INTO "trials" VALUES(3,2,1,'FAIL','2027-01-02 08:48:58.034901','2027-01-02 08:48:58.039304');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-02 08:48:58.040330','2027-01-02 08:48:58.561309');
INSERT INTO "trials" VALUES(5,4,1,'COMPLETE','2027-01-02 08:48:58.565933','2027-01-02 08:48:58.578592');
INSERT INTO "trials" VALUES(6,5,1,'COMPLETE','2027-01-02 08:48:58.579017','2027-01-02 08:48:58.594363');
INSERT INTO "trials" VALUES(7,6,1,'COMPLETE','2027-01-02 08:48:58.594763','2027-01-02 08:48:58.609608');
INSERT INTO "trials" VALUES(8,7,1,'COMPLETE','2027-01-02 08:48:58.614224','2027-01-02 08:48:58.630505');
CREATE TABLE version_info (
	version_info_id INTEGER NOT NULL, 
	schema_version INTEGER, 
	library_version VARCHAR(256), 
	PRIMARY KEY (version_info_id), 
	CHECK (version_info_id=1)
);
INSERT INTO "version_info" VALUES(1,12,'5.1.0');
CREATE UNIQUE INDEX ix_studies_study_name ON studies (study_name);
CREATE INDEX ix_trials_study_id ON trials (study_id);
CREATE INDEX optsvc_active_studies ON optsvc_studies (active);
CREATE INDEX optsvc_leases_by_worker ON optsvc_leases (worker);
CREATE INDEX optsvc_trials_by_number ON trials (study_id, number);
COMMIT;
