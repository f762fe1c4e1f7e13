CREATE TABLE `session` (
          `id` text PRIMARY KEY,
          `project_id` text NOT NULL,
          `workspace_id` text,
          `parent_id` text,
          `slug` text NOT NULL,
          `directory` text NOT NULL,
          `path` text,
          `title` text NOT NULL,
          `version` text NOT NULL,
          `share_url` text,
          `summary_additions` integer,
          `summary_deletions` integer,
          `summary_files` integer,
          `summary_diffs` text,
          `metadata` text,
          `cost` real DEFAULT 0 NOT NULL,
          `tokens_input` integer DEFAULT 0 NOT NULL,
          `tokens_output` integer DEFAULT 0 NOT NULL,
          `tokens_reasoning` integer DEFAULT 0 NOT NULL,
          `tokens_cache_read` integer DEFAULT 0 NOT NULL,
          `tokens_cache_write` integer DEFAULT 0 NOT NULL,
          `revert` text,
          `permission` text,
          `agent` text,
          `model` text,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `time_compacting` integer,
          `time_archived` integer,
          CONSTRAINT `fk_session_project_id_project_id_fk` FOREIGN KEY (`project_id`) REFERENCES `project`(`id`) ON DELETE CASCADE
        );
INSERT INTO session VALUES('ses_d36717976ffeUUELDXDITLdXGd','global',NULL,NULL,'shiny-wizard','/PROJECT','','<summary>Summary of the work so far.</summary>','1.19.5',NULL,0,0,0,NULL,NULL,0.0,60,6,0,0,0,NULL,'[{"permission":"question","pattern":"*","action":"deny"},{"permission":"plan_enter","pattern":"*","action":"deny"},{"permission":"plan_exit","pattern":"*","action":"deny"}]','build','{"id":"m","providerID":"scripted","variant":"default"}',1798677890697,1798677901416,NULL,NULL);
INSERT INTO session VALUES('ses_d367167aeffeNWEijAlMNyZ5c0','global',NULL,'ses_d36717976ffeUUELDXDITLdXGd','playful-planet','/PROJECT','','Look (@general subagent)','1.19.5',NULL,0,0,0,NULL,NULL,0.0,20,2,0,0,0,NULL,'[{"permission":"question","pattern":"*","action":"deny"},{"permission":"plan_enter","pattern":"*","action":"deny"},{"permission":"plan_exit","pattern":"*","action":"deny"},{"permission":"task","pattern":"*","action":"deny"}]','general','{"id":"m","providerID":"scripted","variant":"default"}',1798677895249,1798677895746,NULL,NULL);
INSERT INTO session VALUES('ses_d367148c0ffeqNnBNLWlrYX1GG','global',NULL,NULL,'lucky-meadow','/PROJECT','','<summary>Summary of the work so far.</summary> (fork #1)','1.19.5',NULL,0,0,0,NULL,NULL,0.0,70,7,0,0,0,NULL,NULL,'build','{"id":"m","providerID":"scripted","variant":"default"}',1798677903168,1798677905876,NULL,NULL);
CREATE TABLE `message` (
          `id` text PRIMARY KEY,
          `session_id` text NOT NULL,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `data` text NOT NULL,
          CONSTRAINT `fk_message_session_id_session_id_fk` FOREIGN KEY (`session_id`) REFERENCES `session`(`id`) ON DELETE CASCADE
        );
INSERT INTO message VALUES('msg_2c98e8711001NrpkbBsUM4uIUn','ses_d36717976ffeUUELDXDITLdXGd',1798677890833,1798677895970,'{"role":"user","time":{"created":1798677890833},"agent":"build","model":{"providerID":"scripted","modelID":"m"},"summary":{"diffs":[{"file":"src/billing.py","patch":"Index: src/billing.py\n===================================================================\n--- src/billing.py\t\n+++ src/billing.py\t\n@@ -1,1 +1,1 @@\n-RATE = 1\n+RATE = 2\n","additions":1,"deletions":1,"status":"modified"}]}}');
INSERT INTO message VALUES('msg_2c98e8d87001tVyEMazN7mJtyu','ses_d36717976ffeUUELDXDITLdXGd',1798677892487,1798677894653,'{"parentID":"msg_2c98e8711001NrpkbBsUM4uIUn","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677892487,"completed":1798677894651},"finish":"tool-calls"}');
INSERT INTO message VALUES('msg_2c98e95ff0015TyITqOh5aPdXJ','ses_d36717976ffeUUELDXDITLdXGd',1798677894655,1798677894909,'{"parentID":"msg_2c98e8711001NrpkbBsUM4uIUn","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677894655,"completed":1798677894909},"finish":"tool-calls"}');
INSERT INTO message VALUES('msg_2c98e9700001qTkaMrgYDWOsal','ses_d36717976ffeUUELDXDITLdXGd',1798677894912,1798677895203,'{"parentID":"msg_2c98e8711001NrpkbBsUM4uIUn","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677894912,"completed":1798677895203},"finish":"tool-calls"}');
INSERT INTO message VALUES('msg_2c98e9826001saWB9W0J3Bdyte','ses_d36717976ffeUUELDXDITLdXGd',1798677895206,1798677895831,'{"parentID":"msg_2c98e8711001NrpkbBsUM4uIUn","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677895206,"completed":1798677895830},"finish":"tool-calls"}');
INSERT INTO message VALUES('msg_2c98e9858001qeIaqueGdQlPFN','ses_d367167aeffeNWEijAlMNyZ5c0',1798677895257,1798677895766,'{"role":"user","time":{"created":1798677895257},"agent":"general","model":{"providerID":"scripted","modelID":"m"},"summary":{"diffs":[]}}');
INSERT INTO message VALUES('msg_2c98e992b001Rk2ED44EHUAVkw','ses_d367167aeffeNWEijAlMNyZ5c0',1798677895467,1798677895646,'{"parentID":"msg_2c98e9858001qeIaqueGdQlPFN","role":"assistant","mode":"general","agent":"general","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677895467,"completed":1798677895645},"finish":"tool-calls"}');
INSERT INTO message VALUES('msg_2c98e99e1001ZogvINFKfpJKHg','ses_d367167aeffeNWEijAlMNyZ5c0',1798677895649,1798677895734,'{"parentID":"msg_2c98e9858001qeIaqueGdQlPFN","role":"assistant","mode":"general","agent":"general","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677895649,"completed":1798677895733},"finish":"stop"}');
INSERT INTO message VALUES('msg_2c98e9a99001K9dTDSBdFuggrt','ses_d36717976ffeUUELDXDITLdXGd',1798677895833,1798677895904,'{"parentID":"msg_2c98e8711001NrpkbBsUM4uIUn","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677895833,"completed":1798677895903},"finish":"stop"}');
INSERT INTO message VALUES('msg_2c98ea1cb001ZpciYXcgpZ1J33','ses_d36717976ffeUUELDXDITLdXGd',1798677897675,1798677901518,'{"role":"user","time":{"created":1798677897675},"agent":"build","model":{"providerID":"scripted","modelID":"m"},"summary":{"diffs":[]}}');
INSERT INTO message VALUES('msg_2c98ea71e0014FwrbA6r010ps3','ses_d36717976ffeUUELDXDITLdXGd',1798677899038,1798677901393,'{"parentID":"msg_2c98ea1cb001ZpciYXcgpZ1J33","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677899038,"completed":1798677901392},"finish":"stop"}');
INSERT INTO message VALUES('msg_2c98eb749001ke5aHQclPI7YOZ','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677890833,1798677903178,'{"role":"user","time":{"created":1798677890833},"agent":"build","model":{"providerID":"scripted","modelID":"m"},"summary":{"diffs":[{"file":"src/billing.py","patch":"Index: src/billing.py\n===================================================================\n--- src/billing.py\t\n+++ src/billing.py\t\n@@ -1,1 +1,1 @@\n-RATE = 1\n+RATE = 2\n","additions":1,"deletions":1,"status":"modified"}]}}');
INSERT INTO message VALUES('msg_2c98eb750001FiQnq3SFBnVbho','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677892487,1798677903185,'{"parentID":"msg_2c98eb749001ke5aHQclPI7YOZ","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677892487,"completed":1798677894651},"finish":"tool-calls"}');
INSERT INTO message VALUES('msg_2c98eb770001qnwtGxN20WQuFP','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677894655,1798677903218,'{"parentID":"msg_2c98eb749001ke5aHQclPI7YOZ","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677894655,"completed":1798677894909},"finish":"tool-calls"}');
INSERT INTO message VALUES('msg_2c98eb77c001R82qKkRaicQGPm','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677894912,1798677903229,'{"parentID":"msg_2c98eb749001ke5aHQclPI7YOZ","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677894912,"completed":1798677895203},"finish":"tool-calls"}');
INSERT INTO message VALUES('msg_2c98eb783001pQZLWhaajuh1Bv','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677895206,1798677903236,'{"parentID":"msg_2c98eb749001ke5aHQclPI7YOZ","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677895206,"completed":1798677895830},"finish":"tool-calls"}');
INSERT INTO message VALUES('msg_2c98eb78a001F1kZre1jy3gr3d','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677895833,1798677903242,'{"parentID":"msg_2c98eb749001ke5aHQclPI7YOZ","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677895833,"completed":1798677895903},"finish":"stop"}');
INSERT INTO message VALUES('msg_2c98eb78f00115lD5UY7L0xGZC','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677897675,1798677903248,'{"role":"user","time":{"created":1798677897675},"agent":"build","model":{"providerID":"scripted","modelID":"m"},"summary":{"diffs":[]}}');
INSERT INTO message VALUES('msg_2c98eb793001UvseoUlkLoXRg4','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677899038,1798677903252,'{"parentID":"msg_2c98eb78f00115lD5UY7L0xGZC","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677899038,"completed":1798677901392},"finish":"stop"}');
INSERT INTO message VALUES('msg_2c98eb7af001c7AT6HknhLpp5c','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903279,1798677905285,'{"role":"user","time":{"created":1798677903279},"agent":"build","model":{"providerID":"scripted","modelID":"m"},"summary":{"diffs":[]}}');
INSERT INTO message VALUES('msg_2c98ebbc5001lNmspe2QQKcgOT','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677904325,1798677905855,'{"parentID":"msg_2c98eb7af001c7AT6HknhLpp5c","role":"assistant","mode":"build","agent":"build","path":{"cwd":"/PROJECT","root":"/PROJECT"},"cost":0,"modelID":"m","providerID":"scripted","time":{"created":1798677904325,"completed":1798677905854},"finish":"stop"}');
CREATE TABLE `part` (
          `id` text PRIMARY KEY,
          `message_id` text NOT NULL,
          `session_id` text NOT NULL,
          `time_created` integer NOT NULL,
          `time_updated` integer NOT NULL,
          `data` text NOT NULL,
          CONSTRAINT `fk_part_message_id_message_id_fk` FOREIGN KEY (`message_id`) REFERENCES `message`(`id`) ON DELETE CASCADE
        );
INSERT INTO part VALUES('prt_2c98e8718001fGNAzWEqmL2kn1','msg_2c98e8711001NrpkbBsUM4uIUn','ses_d36717976ffeUUELDXDITLdXGd',1798677891137,1798677891138,'{"type":"text","text":"\"Fix the rate\""}');
INSERT INTO part VALUES('prt_MARK0d34d9db','msg_2c98e8711001NrpkbBsUM4uIUn','ses_d36717976ffeUUELDXDITLdXGd',1798677891139,1798677891144,'{"type":"text","text":"MARK0d34d9db","synthetic":true}');
INSERT INTO part VALUES('prt_2c98e954a00109n02QREPMQ31o','msg_2c98e8d87001tVyEMazN7mJtyu','ses_d36717976ffeUUELDXDITLdXGd',1798677894474,1798677894572,'{"type":"tool","tool":"read","callID":"call_2","state":{"status":"completed","input":{"filePath":"/PROJECT/src/billing.py"},"output":"<path>/PROJECT/src/billing.py</path>\n<type>file</type>\n<content>\n1: RATE = 1\n\n(End of file - total 1 lines)\n</content>\nMARKffda60f3 ENDOFIT","title":"src/billing.py","time":{"start":1798677894483,"end":1798677894570}}}');
INSERT INTO part VALUES('prt_2c98e9636001ioLAHnT6M22BE2','msg_2c98e95ff0015TyITqOh5aPdXJ','ses_d36717976ffeUUELDXDITLdXGd',1798677894710,1798677894859,'{"type":"tool","tool":"edit","callID":"call_3","state":{"status":"completed","input":{"filePath":"/PROJECT/src/billing.py","oldString":"1","newString":"2"},"output":"Edit applied successfully.\nMARK81edf173 lorem lorem lorem lorem lorem lorem lorem lorem lorem lorem  … em lorem lorem lorem lorem lorem ENDOFIT","title":"src/billing.py","time":{"start":1798677894733,"end":1798677894857}}}');
INSERT INTO part VALUES('prt_2c98e96fa001HMaIj97VxC6Rm0','msg_2c98e95ff0015TyITqOh5aPdXJ','ses_d36717976ffeUUELDXDITLdXGd',1798677894906,1798677894907,'{"type":"patch","hash":"c3d8bfe9d3fe9e2df1f18cfa431c996cd4fa0450","files":["/PROJECT/src/billing.py"]}');
INSERT INTO part VALUES('prt_2c98e97260016i1XVoA9UtcMAp','msg_2c98e9700001qTkaMrgYDWOsal','ses_d36717976ffeUUELDXDITLdXGd',1798677894950,1798677895170,'{"type":"tool","tool":"bash","callID":"call_4","state":{"status":"completed","input":{"command":"echo out-line; echo err-line >&2; exit 3"},"output":"out-line\nerr-line\n\nMARK15c9dcbe ENDOFIT","title":"echo out-line; echo err-line >&2; exit 3","time":{"start":1798677894955,"end":1798677895169}}}');
INSERT INTO part VALUES('prt_2c98e984c001xyrpY8uk0Alb3s','msg_2c98e9826001saWB9W0J3Bdyte','ses_d36717976ffeUUELDXDITLdXGd',1798677895244,1798677895795,'{"type":"tool","tool":"task","callID":"call_5","state":{"status":"completed","input":{"prompt":"SUBTASK: look at the billing code","subagent_type":"general"},"output":"<task id=\"ses_d367167aeffeNWEijAlMNyZ5c0\" state=\"completed\">\n<task_result>\nDone.\n</task_result>\n</task>\nMARK62fadc4d ENDOFIT","title":"Look","time":{"start":1798677895252,"end":1798677895795}}}');
INSERT INTO part VALUES('prt_2c98e985b001vpCgYWNYpn0QSu','msg_2c98e9858001qeIaqueGdQlPFN','ses_d367167aeffeNWEijAlMNyZ5c0',1798677895459,1798677895460,'{"type":"text","text":"SUBTASK: look at the billing code"}');
INSERT INTO part VALUES('prt_MARKe8d05b2a','msg_2c98e9858001qeIaqueGdQlPFN','ses_d367167aeffeNWEijAlMNyZ5c0',1798677895461,1798677895461,'{"type":"text","text":"MARKe8d05b2a","synthetic":true}');
INSERT INTO part VALUES('prt_2c98e995e001t1OIwR45fIvnnW','msg_2c98e992b001Rk2ED44EHUAVkw','ses_d367167aeffeNWEijAlMNyZ5c0',1798677895520,1798677895594,'{"type":"tool","tool":"read","callID":"call_6","state":{"status":"completed","input":{"filePath":"/PROJECT/src/billing.py"},"output":"<path>/PROJECT/src/billing.py</path>\n<type>file</type>\n<content>\n1: RATE = 2\n\n(End of file - total 1 lines)\n</content>\nMARK8d9438d2 ENDOFIT","title":"src/billing.py","time":{"start":1798677895530,"end":1798677895593}}}');
INSERT INTO part VALUES('prt_2c98e9a08001hS8NCCyue78oxG','msg_2c98e99e1001ZogvINFKfpJKHg','ses_d367167aeffeNWEijAlMNyZ5c0',1798677895688,1798677895691,'{"type":"text","text":"Done.","time":{"start":1798677895688,"end":1798677895690}}');
INSERT INTO part VALUES('prt_2c98e9aba001ydsIVX4ZHEnKSj','msg_2c98e9a99001K9dTDSBdFuggrt','ses_d36717976ffeUUELDXDITLdXGd',1798677895866,1798677895868,'{"type":"text","text":"Done.","time":{"start":1798677895866,"end":1798677895868}}');
INSERT INTO part VALUES('prt_2c98ea1ce001GB2CyoK5TLvuTI','msg_2c98ea1cb001ZpciYXcgpZ1J33','ses_d36717976ffeUUELDXDITLdXGd',1798677897904,1798677897906,'{"type":"text","text":"\"No, never round a rate\""}');
INSERT INTO part VALUES('prt_MARK7ea056dc','msg_2c98ea1cb001ZpciYXcgpZ1J33','ses_d36717976ffeUUELDXDITLdXGd',1798677897907,1798677897908,'{"type":"text","text":"MARK7ea056dc","synthetic":true}');
INSERT INTO part VALUES('prt_2c98eb0220019hXb3GIYxVez6y','msg_2c98ea71e0014FwrbA6r010ps3','ses_d36717976ffeUUELDXDITLdXGd',1798677901346,1798677901352,'{"type":"text","text":"Done.","time":{"start":1798677901346,"end":1798677901349}}');
INSERT INTO part VALUES('prt_2c98eb74b001hm402VEdEIN1K2','msg_2c98eb749001ke5aHQclPI7YOZ','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903179,1798677903181,'{"type":"text","text":"\"Fix the rate\""}');
INSERT INTO part VALUES('prt_2c98eb74e001HZ2esM7z5s2Qo1','msg_2c98eb749001ke5aHQclPI7YOZ','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903182,1798677903183,'{"type":"text","text":"MARK0d34d9db","synthetic":true}');
INSERT INTO part VALUES('prt_2c98eb753001nAHxulIPYKVBpq','msg_2c98eb750001FiQnq3SFBnVbho','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903187,1798677903188,'{"type":"tool","tool":"read","callID":"call_2","state":{"status":"completed","input":{"filePath":"/PROJECT/src/billing.py"},"output":"<path>/PROJECT/src/billing.py</path>\n<type>file</type>\n<content>\n1: RATE = 1\n\n(End of file - total 1 lines)\n</content>\nMARKffda60f3 ENDOFIT","title":"src/billing.py","time":{"start":1798677894483,"end":1798677894570}}}');
INSERT INTO part VALUES('prt_2c98eb774001jkdXKuV10I28Fe','msg_2c98eb770001qnwtGxN20WQuFP','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903221,1798677903223,'{"type":"tool","tool":"edit","callID":"call_3","state":{"status":"completed","input":{"filePath":"/PROJECT/src/billing.py","oldString":"1","newString":"2"},"output":"Edit applied successfully.\nMARK81edf173 lorem lorem lorem lorem lorem lorem lorem lorem lorem lorem  … em lorem lorem lorem lorem lorem ENDOFIT","title":"src/billing.py","time":{"start":1798677894733,"end":1798677894857}}}');
INSERT INTO part VALUES('prt_2c98eb77b001WKV1nh8C7Hl1ou','msg_2c98eb770001qnwtGxN20WQuFP','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903227,1798677903228,'{"type":"patch","hash":"c3d8bfe9d3fe9e2df1f18cfa431c996cd4fa0450","files":["/PROJECT/src/billing.py"]}');
INSERT INTO part VALUES('prt_2c98eb780001wwI2m9T6S7SS5h','msg_2c98eb77c001R82qKkRaicQGPm','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903232,1798677903233,'{"type":"tool","tool":"bash","callID":"call_4","state":{"status":"completed","input":{"command":"echo out-line; echo err-line >&2; exit 3"},"output":"out-line\nerr-line\n\nMARK15c9dcbe ENDOFIT","title":"echo out-line; echo err-line >&2; exit 3","time":{"start":1798677894955,"end":1798677895169}}}');
INSERT INTO part VALUES('prt_2c98eb786001ajc5DuL6rCqCF5','msg_2c98eb783001pQZLWhaajuh1Bv','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903238,1798677903239,'{"type":"tool","tool":"task","callID":"call_5","state":{"status":"completed","input":{"prompt":"SUBTASK: look at the billing code","subagent_type":"general"},"output":"<task id=\"ses_d367167aeffeNWEijAlMNyZ5c0\" state=\"completed\">\n<task_result>\nDone.\n</task_result>\n</task>\nMARK62fadc4d ENDOFIT","title":"Look","time":{"start":1798677895252,"end":1798677895795}}}');
INSERT INTO part VALUES('prt_2c98eb78c001bjH6ZqRjozCQcg','msg_2c98eb78a001F1kZre1jy3gr3d','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903244,1798677903245,'{"type":"text","text":"Done.","time":{"start":1798677895866,"end":1798677895868}}');
INSERT INTO part VALUES('prt_2c98eb790001OLuCQuJQuG5g8a','msg_2c98eb78f00115lD5UY7L0xGZC','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903248,1798677903249,'{"type":"text","text":"\"No, never round a rate\""}');
INSERT INTO part VALUES('prt_2c98eb792001PTEetHxP05azeH','msg_2c98eb78f00115lD5UY7L0xGZC','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903250,1798677903250,'{"type":"text","text":"MARK7ea056dc","synthetic":true}');
INSERT INTO part VALUES('prt_2c98eb796001bBodsxHWieWrM5','msg_2c98eb793001UvseoUlkLoXRg4','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903254,1798677903255,'{"type":"text","text":"Done.","time":{"start":1798677901346,"end":1798677901349}}');
INSERT INTO part VALUES('prt_2c98eb7b4001gwfGwgtbwFBIMz','msg_2c98eb7af001c7AT6HknhLpp5c','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903466,1798677903467,'{"type":"text","text":"\"Try it another way\""}');
INSERT INTO part VALUES('prt_MARK6900eb9c','msg_2c98eb7af001c7AT6HknhLpp5c','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677903468,1798677903468,'{"type":"text","text":"MARK6900eb9c","synthetic":true}');
INSERT INTO part VALUES('prt_2c98ec19b001tQQUHaQeejAtNV','msg_2c98ebbc5001lNmspe2QQKcgOT','ses_d367148c0ffeqNnBNLWlrYX1GG',1798677905819,1798677905823,'{"type":"text","text":"Done.","time":{"start":1798677905819,"end":1798677905822}}');
