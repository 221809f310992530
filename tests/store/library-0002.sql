-- A model-written library as format 0002 stores it. Never regenerate it.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE api_keys (
	owner TEXT NOT NULL, 
	id TEXT NOT NULL, 
	secret TEXT NOT NULL, 
	PRIMARY KEY (owner, id)
);
CREATE TABLE artifacts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	body TEXT NOT NULL
);
INSERT INTO "artifacts" VALUES(1,'{"draft":{"title":"Crate Mk8x weighs 3.5","lines":[{"text":"Mara: Crate Mk8x weighs 3.5 pounds, señora!","message_ids":[9],"basis":[180364269386213]},{"text":"Ada: Crate Mk9x weighs 3.5 pounds, señora!","message_ids":[10],"basis":[164654414060764]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk9x weighs 3.5 pounds, señora!","message_ids":[10],"basis":[164654414060764]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk8x weighs 3.5 pounds, señora!","message_ids":[9],"basis":[180364269386213]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk8x weighs 3.5 pounds, señora!","message_ids":[9],"basis":[180364269386213]},{"text":"Ada: Crate Mk9x weighs 3.5 pounds, señora!","message_ids":[10],"basis":[164654414060764]}]},"inputs":[180364269386213,164654414060764],"provenance":{"writer":"model","created_at":"2026-12-25T13:57:43.880485Z","model":"stand_in","profile":"Default","settings_hash":"b4b8bf78e9ad"}}');
INSERT INTO "artifacts" VALUES(2,'{"draft":{"title":"Crate Mk10x weighs 3.5","lines":[{"text":"Mara: Crate Mk10x weighs 3.5 pounds, señora!","message_ids":[11],"basis":[25353170983345]},{"text":"Ada: Crate Mk11x weighs 3.5 pounds, señora!","message_ids":[12],"basis":[17785375996]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk11x weighs 3.5 pounds, señora!","message_ids":[12],"basis":[17785375996]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk10x weighs 3.5 pounds, señora!","message_ids":[11],"basis":[25353170983345]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk10x weighs 3.5 pounds, señora!","message_ids":[11],"basis":[25353170983345]},{"text":"Ada: Crate Mk11x weighs 3.5 pounds, señora!","message_ids":[12],"basis":[17785375996]}]},"inputs":[25353170983345,17785375996],"provenance":{"writer":"model","created_at":"2026-12-25T13:57:43.922901Z","model":"stand_in","profile":"Default","settings_hash":"b4b8bf78e9ad"}}');
INSERT INTO "artifacts" VALUES(3,'{"draft":{"title":"Crate Mk0x weighs 3.5","lines":[{"text":"Mara: Crate Mk0x weighs 3.5 pounds, señora!","message_ids":[1],"basis":[145587229767287]},{"text":"Ada: Crate Mk1x weighs 3.5 pounds, señora!","message_ids":[2],"basis":[157569449327078]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk1x weighs 3.5 pounds, señora!","message_ids":[2],"basis":[157569449327078]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk0x weighs 3.5 pounds, señora!","message_ids":[1],"basis":[145587229767287]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk0x weighs 3.5 pounds, señora!","message_ids":[1],"basis":[145587229767287]},{"text":"Ada: Crate Mk1x weighs 3.5 pounds, señora!","message_ids":[2],"basis":[157569449327078]}]},"inputs":[145587229767287,157569449327078],"provenance":{"writer":"model","created_at":"2026-12-25T13:57:43.966681Z","model":"stand_in","profile":"Default","settings_hash":"b4b8bf78e9ad"}}');
INSERT INTO "artifacts" VALUES(4,'{"draft":{"title":"Crate Mk2x weighs 3.5","lines":[{"text":"Mara: Crate Mk2x weighs 3.5 pounds, señora!","message_ids":[3],"basis":[207543576204983]},{"text":"Ada: Crate Mk3x weighs 3.5 pounds, señora!","message_ids":[4],"basis":[177011222030844]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk3x weighs 3.5 pounds, señora!","message_ids":[4],"basis":[177011222030844]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk2x weighs 3.5 pounds, señora!","message_ids":[3],"basis":[207543576204983]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk2x weighs 3.5 pounds, señora!","message_ids":[3],"basis":[207543576204983]},{"text":"Ada: Crate Mk3x weighs 3.5 pounds, señora!","message_ids":[4],"basis":[177011222030844]}]},"inputs":[207543576204983,177011222030844],"provenance":{"writer":"model","created_at":"2026-12-25T13:57:44.000890Z","model":"stand_in","profile":"Default","settings_hash":"b4b8bf78e9ad"}}');
INSERT INTO "artifacts" VALUES(5,'{"draft":{"title":"Crate Mk4x weighs 3.5","lines":[{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},{"text":"Ada: Crate Mk5x weighs 3.5 pounds, señora!","message_ids":[6],"basis":[62388284594975]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk5x weighs 3.5 pounds, señora!","message_ids":[6],"basis":[62388284594975]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},{"text":"Ada: Crate Mk5x weighs 3.5 pounds, señora!","message_ids":[6],"basis":[62388284594975]}]},"inputs":[164100356567301,62388284594975],"provenance":{"writer":"model","created_at":"2026-12-25T13:57:44.042669Z","model":"stand_in","profile":"Default","settings_hash":"b4b8bf78e9ad"}}');
INSERT INTO "artifacts" VALUES(6,'{"draft":{"title":"Crate Mk6x weighs 3.5","lines":[{"text":"Mara: Crate Mk6x weighs 3.5 pounds, señora!","message_ids":[7],"basis":[143526824134528]},{"text":"Ada: Crate Mk7x weighs 3.5 pounds, señora!","message_ids":[8],"basis":[192234279934947]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk7x weighs 3.5 pounds, señora!","message_ids":[8],"basis":[192234279934947]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk6x weighs 3.5 pounds, señora!","message_ids":[7],"basis":[143526824134528]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk6x weighs 3.5 pounds, señora!","message_ids":[7],"basis":[143526824134528]},{"text":"Ada: Crate Mk7x weighs 3.5 pounds, señora!","message_ids":[8],"basis":[192234279934947]}]},"inputs":[143526824134528,192234279934947],"provenance":{"writer":"model","created_at":"2026-12-25T13:57:44.082743Z","model":"stand_in","profile":"Default","settings_hash":"b4b8bf78e9ad"}}');
INSERT INTO "artifacts" VALUES(7,'{"draft":{"title":"Crate Mk0x weighs 3.5","lines":[{"text":"Mara: Crate Mk0x weighs 3.5 pounds, señora!","message_ids":[1],"basis":[131970981481272]},{"text":"Mara: Crate Mk2x weighs 3.5 pounds, señora! Ada: Crate Mk3x weighs 3.5 pounds, señora!","message_ids":[3,4],"basis":[208283580667705,2902470444637]},{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[66972544913894]},{"text":"Mara: Crate Mk6x weighs 3.5 pounds, señora! Ada: Crate Mk7x weighs 3.5 pounds, señora!","message_ids":[7,8],"basis":[56751670805739,109247326300300]},{"text":"Mara: Crate Mk8x weighs 3.5 pounds, señora!","message_ids":[9],"basis":[60814750050532]},{"text":"Mara: Crate Mk10x weighs 3.5 pounds, señora! Ada: Crate Mk11x weighs 3.5 pounds, señora!","message_ids":[11,12],"basis":[276350310121430,63737419973079]}]},"inputs":[131970981481272,177703997336545,208283580667705,2902470444637,66972544913894,209399393616694,56751670805739,109247326300300,60814750050532,22739198396422,276350310121430,63737419973079],"provenance":{"writer":"model","created_at":"2026-12-25T13:57:44.127254Z","model":"stand_in","profile":"Default","settings_hash":"b4b8bf78e9ad"}}');
INSERT INTO "artifacts" VALUES(8,'{"draft":{"title":"Crate Mk4x weighs 3.5","lines":[{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},{"text":"Ada: Crate Mk5x weighs 3.5 pounds, señora!","message_ids":[6],"basis":[62388284594975]},{"text":"A note.","kind":"note","weight":3.0}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk5x weighs 3.5 pounds, señora!","message_ids":[6],"basis":[62388284594975]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},{"text":"Ada: Crate Mk5x weighs 3.5 pounds, señora!","message_ids":[6],"basis":[62388284594975]}]},"inputs":[164100356567301,62388284594975],"provenance":{"writer":"person","created_at":"2026-12-25T13:57:44.224047Z"}}');
INSERT INTO "artifacts" VALUES(9,'{"draft":{"title":"Crate Mk0x weighs 3.5","lines":[{"text":"Mara: Crate Mk0x weighs 3.5 pounds, señora!","message_ids":[1],"basis":[131970981481272]},{"text":"Mara: Crate Mk2x weighs 3.5 pounds, señora! Ada: Crate Mk3x weighs 3.5 pounds, señora!","message_ids":[3,4],"basis":[208283580667705,2902470444637]},{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[66972544913894]},{"text":"A note. Mara: Crate Mk6x weighs 3.5 pounds, señora!","message_ids":[7],"basis":[219382062732694,56751670805739]},{"text":"Ada: Crate Mk7x weighs 3.5 pounds, señora!","message_ids":[8],"basis":[109247326300300]},{"text":"Ada: Crate Mk9x weighs 3.5 pounds, señora! Mara: Crate Mk10x weighs 3.5 pounds, señora!","message_ids":[10,11],"basis":[22739198396422,276350310121430]},{"text":"Ada: Crate Mk11x weighs 3.5 pounds, señora!","message_ids":[12],"basis":[63737419973079]}]},"inputs":[131970981481272,177703997336545,208283580667705,2902470444637,66972544913894,209399393616694,219382062732694,56751670805739,109247326300300,60814750050532,22739198396422,276350310121430,63737419973079],"provenance":{"writer":"model","created_at":"2026-12-25T13:57:44.315481Z","model":"stand_in","profile":"Default","settings_hash":"b4b8bf78e9ad"}}');
CREATE TABLE chat_documents (
	chat INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (chat, name), 
	FOREIGN KEY(chat) REFERENCES chats (id) ON DELETE CASCADE
);
INSERT INTO "chat_documents" VALUES(1,'patterns','167843082507203');
INSERT INTO "chat_documents" VALUES(1,'lore','{"notes":[{"place":{"position":218103808,"newest_id":13},"subject":[],"fact":{"entity":"Osgood","attribute":"note","line":{"text":"Osgood keeps the well.","kind":"note"},"entity_type":""},"scene":[[13,65746848112288]]}]}');
INSERT INTO "chat_documents" VALUES(1,'lorebooks','["Book"]');
INSERT INTO "chat_documents" VALUES(1,'authors_note','{"text":"Keep it light.","position":"in_chat","depth":4,"role":"system","interval":1}');
INSERT INTO "chat_documents" VALUES(2,'lorebooks','["Book"]');
INSERT INTO "chat_documents" VALUES(2,'authors_note','{"text":"Keep it light.","position":"in_chat","depth":4,"role":"system","interval":1}');
INSERT INTO "chat_documents" VALUES(2,'patterns','167843082507203');
INSERT INTO "chat_documents" VALUES(2,'foreign','{}');
CREATE TABLE chats (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	public_id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	"key" TEXT, 
	origin TEXT, 
	title TEXT NOT NULL, 
	character TEXT NOT NULL, 
	user_name TEXT NOT NULL, 
	memory_enabled BOOLEAN, 
	family TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	parent_id TEXT, 
	cut_id BIGINT, 
	message_count INTEGER NOT NULL, 
	last_position BIGINT NOT NULL, 
	detect_after BIGINT NOT NULL, 
	changes BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	updated_at DOUBLE NOT NULL
);
INSERT INTO "chats" VALUES(1,'eeaf8addea01','','channel',NULL,'Story','Mara','Ada',NULL,'eeaf8addea01','chat',NULL,NULL,13,218103808,0,26,1.79820706353234028816e+09,1.79820706418770933148e+09);
INSERT INTO "chats" VALUES(2,'0d3845e08b31','',NULL,NULL,'Early','Mara','Ada',0,'eeaf8addea01','checkpoint','eeaf8addea01',6,6,218103808,0,2,1.79820706441856288911e+09,1.79820706441856288911e+09);
CREATE TABLE documents (
	owner TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (owner, kind, name)
);
INSERT INTO "documents" VALUES('','profile','Default','{"detect_scenes":false,"recap_depth":3}');
INSERT INTO "documents" VALUES('','option','profiles','{"names":{"Default":"Default","3fb300b772e0":"Terse"},"active":"Default","by_character":{},"last_loaded":null}');
INSERT INTO "documents" VALUES('','profile','3fb300b772e0','{}');
INSERT INTO "documents" VALUES('','character','Mara','{"name":"Mara","description":"A guide."}');
INSERT INTO "documents" VALUES('','option','connections','[{"name":"Local","values":{"base_url":"http://localhost:1/v1","model":"small"},"key_env":"","key_id":"","current":true}]');
INSERT INTO "documents" VALUES('','lorebook','Book','{"entries":{"0":{"uid":0,"key":["wording"],"content":"From the book."}}}');
INSERT INTO "documents" VALUES('','lorebook_version','Book','122974634717335');
INSERT INTO "documents" VALUES('','lorebook','Harbour','{"entries":[{"key":["mule"],"content":"Mules kick."}]}');
INSERT INTO "documents" VALUES('','lorebook_version','Harbour','54632820409969');
INSERT INTO "documents" VALUES('','character_lorebooks','Zoë','["Harbour"]');
CREATE TABLE jobs (
	chat INTEGER NOT NULL, 
	level INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	regenerate BOOLEAN NOT NULL, 
	cancelled BOOLEAN NOT NULL, 
	attempts INTEGER NOT NULL, 
	not_before DOUBLE NOT NULL, 
	error TEXT, 
	outage BOOLEAN NOT NULL, 
	PRIMARY KEY (chat, level, position), 
	FOREIGN KEY(chat) REFERENCES chats (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
CREATE TABLE links (
	chat INTEGER NOT NULL, 
	level INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	artifact BIGINT NOT NULL, 
	choice TEXT NOT NULL, 
	PRIMARY KEY (chat, level, position, artifact), 
	FOREIGN KEY(chat) REFERENCES chats (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "links" VALUES(1,0,33554432,3,'none');
INSERT INTO "links" VALUES(1,0,67108864,4,'none');
INSERT INTO "links" VALUES(1,0,100663296,5,'none');
INSERT INTO "links" VALUES(1,0,100663296,8,'chosen');
INSERT INTO "links" VALUES(1,0,134217728,6,'none');
INSERT INTO "links" VALUES(1,0,167772160,1,'none');
INSERT INTO "links" VALUES(1,0,201326592,2,'none');
INSERT INTO "links" VALUES(1,1,201326592,7,'none');
INSERT INTO "links" VALUES(1,1,201326592,9,'none');
INSERT INTO "links" VALUES(2,0,33554432,3,'none');
INSERT INTO "links" VALUES(2,0,67108864,4,'none');
INSERT INTO "links" VALUES(2,0,100663296,5,'none');
INSERT INTO "links" VALUES(2,0,100663296,8,'chosen');
CREATE TABLE messages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	position BIGINT NOT NULL
);
INSERT INTO "messages" VALUES(1,16777216);
INSERT INTO "messages" VALUES(2,33554432);
INSERT INTO "messages" VALUES(3,50331648);
INSERT INTO "messages" VALUES(4,67108864);
INSERT INTO "messages" VALUES(5,83886080);
INSERT INTO "messages" VALUES(6,100663296);
INSERT INTO "messages" VALUES(7,117440512);
INSERT INTO "messages" VALUES(8,134217728);
INSERT INTO "messages" VALUES(9,150994944);
INSERT INTO "messages" VALUES(10,167772160);
INSERT INTO "messages" VALUES(11,184549376);
INSERT INTO "messages" VALUES(12,201326592);
INSERT INTO "messages" VALUES(13,218103808);
CREATE TABLE owners (
	owner TEXT NOT NULL, 
	stamp BIGINT NOT NULL, 
	PRIMARY KEY (owner)
)
 WITHOUT ROWID

;
INSERT INTO "owners" VALUES('',3);
CREATE TABLE path (
	chat INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	revision BIGINT NOT NULL, 
	hidden BOOLEAN NOT NULL, 
	forgotten BOOLEAN NOT NULL, 
	PRIMARY KEY (chat, position), 
	FOREIGN KEY(chat) REFERENCES chats (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "path" VALUES(1,16777216,14,0,0);
INSERT INTO "path" VALUES(1,33554432,2,0,0);
INSERT INTO "path" VALUES(1,50331648,3,0,0);
INSERT INTO "path" VALUES(1,67108864,4,1,0);
INSERT INTO "path" VALUES(1,83886080,5,0,0);
INSERT INTO "path" VALUES(1,100663296,6,0,0);
INSERT INTO "path" VALUES(1,117440512,7,0,0);
INSERT INTO "path" VALUES(1,134217728,8,0,0);
INSERT INTO "path" VALUES(1,150994944,9,0,0);
INSERT INTO "path" VALUES(1,167772160,10,0,0);
INSERT INTO "path" VALUES(1,184549376,11,0,0);
INSERT INTO "path" VALUES(1,201326592,12,0,0);
INSERT INTO "path" VALUES(1,218103808,16,0,0);
INSERT INTO "path" VALUES(2,16777216,14,0,0);
INSERT INTO "path" VALUES(2,33554432,2,0,0);
INSERT INTO "path" VALUES(2,50331648,3,0,0);
INSERT INTO "path" VALUES(2,67108864,4,1,0);
INSERT INTO "path" VALUES(2,83886080,5,0,0);
INSERT INTO "path" VALUES(2,100663296,6,0,0);
CREATE TABLE pins (
	chat INTEGER NOT NULL, 
	position BIGINT NOT NULL, 
	line_key BIGINT NOT NULL, 
	line TEXT, 
	PRIMARY KEY (chat, position, line_key), 
	FOREIGN KEY(chat) REFERENCES chats (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "pins" VALUES(1,50331648,0,NULL);
INSERT INTO "pins" VALUES(2,50331648,0,NULL);
CREATE TABLE queues (
	chat INTEGER NOT NULL, 
	paused BOOLEAN NOT NULL, 
	approved BOOLEAN NOT NULL, 
	calls BIGINT NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	cap_start BIGINT NOT NULL, 
	refused_by TEXT, 
	outages INTEGER NOT NULL, 
	failed_at DOUBLE NOT NULL, 
	lease TEXT, 
	lease_connection TEXT, 
	lease_until DOUBLE NOT NULL, 
	lease_level INTEGER, 
	lease_position BIGINT, 
	PRIMARY KEY (chat), 
	FOREIGN KEY(chat) REFERENCES chats (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "queues" VALUES(1,0,0,8,5813,2870,0,NULL,0,0.0,NULL,'b9e90fe0bde8',0.0,NULL,201326592);
CREATE TABLE recaps (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	body TEXT NOT NULL
);
INSERT INTO "recaps" VALUES(8,'{"extent":{"first_id":9,"last_id":10,"first_position":150994944,"last_position":167772160,"message_count":2,"scene_count":1,"checksum":345018683446977},"draft":{"title":"Crate Mk8x weighs 3.5","lines":[{"text":"Mara: Crate Mk8x weighs 3.5 pounds, señora!","message_ids":[9],"basis":[180364269386213]},{"text":"Ada: Crate Mk9x weighs 3.5 pounds, señora!","message_ids":[10],"basis":[164654414060764]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk9x weighs 3.5 pounds, señora!","message_ids":[10],"basis":[164654414060764]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk8x weighs 3.5 pounds, señora!","message_ids":[9],"basis":[180364269386213]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk8x weighs 3.5 pounds, señora!","message_ids":[9],"basis":[180364269386213]},{"text":"Ada: Crate Mk9x weighs 3.5 pounds, señora!","message_ids":[10],"basis":[164654414060764]}]},"writer":"model","artifact_id":1}');
INSERT INTO "recaps" VALUES(10,'{"extent":{"first_id":11,"last_id":12,"first_position":184549376,"last_position":201326592,"message_count":2,"scene_count":1,"checksum":25370956359341},"draft":{"title":"Crate Mk10x weighs 3.5","lines":[{"text":"Mara: Crate Mk10x weighs 3.5 pounds, señora!","message_ids":[11],"basis":[25353170983345]},{"text":"Ada: Crate Mk11x weighs 3.5 pounds, señora!","message_ids":[12],"basis":[17785375996]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk11x weighs 3.5 pounds, señora!","message_ids":[12],"basis":[17785375996]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk10x weighs 3.5 pounds, señora!","message_ids":[11],"basis":[25353170983345]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk10x weighs 3.5 pounds, señora!","message_ids":[11],"basis":[25353170983345]},{"text":"Ada: Crate Mk11x weighs 3.5 pounds, señora!","message_ids":[12],"basis":[17785375996]}]},"writer":"model","artifact_id":2}');
INSERT INTO "recaps" VALUES(14,'{"extent":{"first_id":3,"last_id":4,"first_position":50331648,"last_position":67108864,"message_count":2,"scene_count":1,"checksum":384554798235827},"draft":{"title":"Crate Mk2x weighs 3.5","lines":[{"text":"Mara: Crate Mk2x weighs 3.5 pounds, señora!","message_ids":[3],"basis":[207543576204983]},{"text":"Ada: Crate Mk3x weighs 3.5 pounds, señora!","message_ids":[4],"basis":[177011222030844]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk3x weighs 3.5 pounds, señora!","message_ids":[4],"basis":[177011222030844]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk2x weighs 3.5 pounds, señora!","message_ids":[3],"basis":[207543576204983]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk2x weighs 3.5 pounds, señora!","message_ids":[3],"basis":[207543576204983]},{"text":"Ada: Crate Mk3x weighs 3.5 pounds, señora!","message_ids":[4],"basis":[177011222030844]}]},"writer":"model","artifact_id":4}');
INSERT INTO "recaps" VALUES(18,'{"extent":{"first_id":7,"last_id":8,"first_position":117440512,"last_position":134217728,"message_count":2,"scene_count":1,"checksum":335761104069475},"draft":{"title":"Crate Mk6x weighs 3.5","lines":[{"text":"Mara: Crate Mk6x weighs 3.5 pounds, señora!","message_ids":[7],"basis":[143526824134528]},{"text":"Ada: Crate Mk7x weighs 3.5 pounds, señora!","message_ids":[8],"basis":[192234279934947]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk7x weighs 3.5 pounds, señora!","message_ids":[8],"basis":[192234279934947]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk6x weighs 3.5 pounds, señora!","message_ids":[7],"basis":[143526824134528]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk6x weighs 3.5 pounds, señora!","message_ids":[7],"basis":[143526824134528]},{"text":"Ada: Crate Mk7x weighs 3.5 pounds, señora!","message_ids":[8],"basis":[192234279934947]}]},"writer":"model","artifact_id":6}');
INSERT INTO "recaps" VALUES(21,'{"extent":{"first_id":1,"last_id":2,"first_position":16777216,"last_position":33554432,"message_count":2,"scene_count":1,"checksum":303156679094365},"draft":{"title":"Crate Mk0x weighs 3.5","lines":[{"text":"Mara: Crate Mk0x weighs 3.5 pounds, señora!","message_ids":[1],"basis":[145587229767287]},{"text":"Ada: Crate Mk1x weighs 3.5 pounds, señora!","message_ids":[2],"basis":[157569449327078]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk1x weighs 3.5 pounds, señora!","message_ids":[2],"basis":[157569449327078]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk0x weighs 3.5 pounds, señora!","message_ids":[1],"basis":[145587229767287]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk0x weighs 3.5 pounds, señora!","message_ids":[1],"basis":[145587229767287]},{"text":"Ada: Crate Mk1x weighs 3.5 pounds, señora!","message_ids":[2],"basis":[157569449327078]}]},"writer":"model","artifact_id":3}');
INSERT INTO "recaps" VALUES(23,'{"extent":{"first_id":5,"last_id":6,"first_position":83886080,"last_position":100663296,"message_count":2,"scene_count":1,"checksum":445870703894970},"draft":{"title":"Crate Mk4x weighs 3.5","lines":[{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},{"text":"Ada: Crate Mk5x weighs 3.5 pounds, señora!","message_ids":[6],"basis":[62388284594975]},{"text":"A note.","kind":"note","weight":3.0}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk5x weighs 3.5 pounds, señora!","message_ids":[6],"basis":[62388284594975]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},"entity_type":"character"}],"message_recaps":[{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},{"text":"Ada: Crate Mk5x weighs 3.5 pounds, señora!","message_ids":[6],"basis":[62388284594975]}]},"writer":"person","artifact_id":8}');
INSERT INTO "recaps" VALUES(25,'{"extent":{"first_id":1,"last_id":12,"first_position":16777216,"last_position":201326592,"message_count":12,"scene_count":6,"checksum":1839732925100955},"draft":{"title":"Crate Mk0x weighs 3.5","lines":[{"text":"Mara: Crate Mk0x weighs 3.5 pounds, señora!","message_ids":[1],"basis":[145587229767287]},{"text":"Mara: Crate Mk2x weighs 3.5 pounds, señora! Ada: Crate Mk3x weighs 3.5 pounds, señora!","message_ids":[3,4],"basis":[208283580667705,2902470444637]},{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},{"text":"A note. Mara: Crate Mk6x weighs 3.5 pounds, señora!","message_ids":[7],"basis":[219382062732694,56751670805739]},{"text":"Ada: Crate Mk7x weighs 3.5 pounds, señora!","message_ids":[8],"basis":[192234279934947]},{"text":"Ada: Crate Mk9x weighs 3.5 pounds, señora! Mara: Crate Mk10x weighs 3.5 pounds, señora!","message_ids":[10,11],"basis":[22739198396422,276350310121430]},{"text":"Ada: Crate Mk11x weighs 3.5 pounds, señora!","message_ids":[12],"basis":[17785375996]}],"facts":[{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk3x weighs 3.5 pounds, señora!","message_ids":[4],"basis":[177011222030844]},"entity_type":"character"},{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk7x weighs 3.5 pounds, señora!","message_ids":[8],"basis":[192234279934947]},"entity_type":"character"},{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk9x weighs 3.5 pounds, señora!","message_ids":[10],"basis":[164654414060764]},"entity_type":"character"},{"entity":"Ada","attribute":"opening words","line":{"text":"Ada: Crate Mk11x weighs 3.5 pounds, señora!","message_ids":[12],"basis":[17785375996]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk0x weighs 3.5 pounds, señora!","message_ids":[1],"basis":[145587229767287]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk2x weighs 3.5 pounds, señora!","message_ids":[3],"basis":[207543576204983]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk4x weighs 3.5 pounds, señora!","message_ids":[5],"basis":[164100356567301]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk6x weighs 3.5 pounds, señora!","message_ids":[7],"basis":[143526824134528]},"entity_type":"character"},{"entity":"Mara","attribute":"opening words","line":{"text":"Mara: Crate Mk10x weighs 3.5 pounds, señora!","message_ids":[11],"basis":[25353170983345]},"entity_type":"character"}]},"writer":"model","artifact_id":9}');
CREATE TABLE revisions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	message_id BIGINT NOT NULL, 
	"key" BIGINT NOT NULL, 
	role TEXT NOT NULL, 
	body TEXT NOT NULL
);
INSERT INTO "revisions" VALUES(2,2,157569449327078,'user','{"role":"user","name":"Ada","swipes":[{"text":"Crate Mk1x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.553617Z"}]}');
INSERT INTO "revisions" VALUES(3,3,207543576204983,'assistant','{"role":"assistant","name":"Mara","swipes":[{"text":"Crate Mk2x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.557549Z"}]}');
INSERT INTO "revisions" VALUES(4,4,177011222030844,'user','{"role":"user","name":"Ada","swipes":[{"text":"Crate Mk3x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.561554Z"}]}');
INSERT INTO "revisions" VALUES(5,5,164100356567301,'assistant','{"role":"assistant","name":"Mara","swipes":[{"text":"Crate Mk4x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.565501Z"}]}');
INSERT INTO "revisions" VALUES(6,6,62388284594975,'user','{"role":"user","name":"Ada","swipes":[{"text":"Crate Mk5x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.569524Z"}]}');
INSERT INTO "revisions" VALUES(7,7,143526824134528,'assistant','{"role":"assistant","name":"Mara","swipes":[{"text":"Crate Mk6x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.573530Z"}]}');
INSERT INTO "revisions" VALUES(8,8,192234279934947,'user','{"role":"user","name":"Ada","swipes":[{"text":"Crate Mk7x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.577519Z"}]}');
INSERT INTO "revisions" VALUES(9,9,180364269386213,'assistant','{"role":"assistant","name":"Mara","swipes":[{"text":"Crate Mk8x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.581538Z"}]}');
INSERT INTO "revisions" VALUES(10,10,164654414060764,'user','{"role":"user","name":"Ada","swipes":[{"text":"Crate Mk9x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.585509Z"}]}');
INSERT INTO "revisions" VALUES(11,11,25353170983345,'assistant','{"role":"assistant","name":"Mara","swipes":[{"text":"Crate Mk10x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.587205Z"}]}');
INSERT INTO "revisions" VALUES(12,12,17785375996,'user','{"role":"user","name":"Ada","swipes":[{"text":"Crate Mk11x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.593960Z"}]}');
INSERT INTO "revisions" VALUES(14,1,145587229767287,'assistant','{"role":"assistant","name":"Mara","swipes":[{"text":"Crate Mk0x weighed 3.5 pounds.","sent_at":"2026-12-25T13:57:43.541700Z","minor_edits":[[224107896030930,13530696708117]]}]}');
INSERT INTO "revisions" VALUES(16,13,65746848112288,'assistant','{"role":"assistant","name":"Mara","swipes":[{"text":"Crate Mk12x weighs 3.5 pounds, señora!","sent_at":"2026-12-25T13:57:43.597495Z"},{"text":"Another wording.","sent_at":"2026-12-25T13:57:44.169612Z","data":{"mood":{"calm":1}},"recaps":[{"value":"A recap.","fingerprint":194934075581247,"provenance":{"writer":"imported","created_at":"2026-12-25T13:57:44.179026Z"},"chosen":true}]}],"selected":1}');
CREATE TABLE spans (
	chat INTEGER NOT NULL, 
	level INTEGER NOT NULL, 
	end_position BIGINT NOT NULL, 
	name TEXT NOT NULL, 
	by_person BOOLEAN NOT NULL, 
	recap BIGINT, 
	start_position BIGINT, 
	last_id BIGINT, 
	tokens INTEGER, 
	input_count INTEGER, 
	unwritten BOOLEAN, 
	PRIMARY KEY (chat, level, end_position), 
	FOREIGN KEY(chat) REFERENCES chats (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "spans" VALUES(1,0,33554432,'The first crates',1,21,16777216,2,42,2,NULL);
INSERT INTO "spans" VALUES(1,0,67108864,'',1,14,50331648,4,46,2,NULL);
INSERT INTO "spans" VALUES(1,0,100663296,'',1,23,83886080,6,46,2,NULL);
INSERT INTO "spans" VALUES(1,0,134217728,'',1,18,117440512,8,46,2,NULL);
INSERT INTO "spans" VALUES(1,0,167772160,'',1,8,150994944,10,46,2,NULL);
INSERT INTO "spans" VALUES(1,0,201326592,'',1,10,184549376,12,46,2,NULL);
INSERT INTO "spans" VALUES(1,1,201326592,'',0,25,16777216,12,323,13,NULL);
INSERT INTO "spans" VALUES(2,0,33554432,'The first crates',1,21,16777216,2,42,2,NULL);
INSERT INTO "spans" VALUES(2,0,67108864,'',1,14,50331648,4,46,2,NULL);
INSERT INTO "spans" VALUES(2,0,100663296,'',1,23,83886080,6,46,2,NULL);
CREATE TABLE vectors (
	revision INTEGER NOT NULL, 
	model TEXT NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (revision), 
	FOREIGN KEY(revision) REFERENCES revisions (id) ON DELETE CASCADE
);
CREATE TABLE waiting (
	chat INTEGER NOT NULL, 
	connection TEXT NOT NULL, 
	since DOUBLE NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (chat), 
	FOREIGN KEY(chat) REFERENCES chats (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
CREATE TABLE wakes (
	chat INTEGER NOT NULL, 
	stamp BIGINT, 
	due_at DOUBLE, 
	PRIMARY KEY (chat), 
	FOREIGN KEY(chat) REFERENCES chats (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "wakes" VALUES(1,1,1.79822659088358473775e+09);
CREATE UNIQUE INDEX chats_by_public_id ON chats (public_id);
CREATE INDEX chats_by_origin ON chats (owner, origin);
CREATE UNIQUE INDEX chats_by_key ON chats (owner, "key");
CREATE INDEX chats_by_family ON chats (family);
CREATE INDEX revisions_by_message ON revisions (message_id);
CREATE INDEX links_by_artifact ON links (chat, artifact);
CREATE INDEX spans_to_derive ON spans (chat, level, end_position) WHERE recap IS NULL;
CREATE INDEX spans_to_write ON spans (chat, level, end_position) WHERE unwritten IS NOT NULL;
CREATE INDEX queues_at_work ON queues (lease_connection) WHERE lease_connection IS NOT NULL;
CREATE INDEX owners_by_stamp ON owners (stamp);
CREATE INDEX wakes_by_stamp ON wakes (stamp);
CREATE INDEX wakes_by_due_at ON wakes (due_at);
CREATE INDEX waiting_by_connection ON waiting (connection, until);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('chats',2);
INSERT INTO "sqlite_sequence" VALUES('messages',13);
INSERT INTO "sqlite_sequence" VALUES('revisions',16);
INSERT INTO "sqlite_sequence" VALUES('recaps',25);
INSERT INTO "sqlite_sequence" VALUES('artifacts',9);
COMMIT;
