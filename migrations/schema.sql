-- The schema as it stands after every migration, for reading. `make schema` writes this file.
-- To change the schema, add a migration. No function may be run by a login that is not granted it.
--
--   People, scopes and access
--   Records and importing
--   Memories and their review
--   Search
--   Chat
--   Blockers
--   Rotations
--   Delivery
--   Agents' conversations
--   Assistants
--   Sync
--   Erasure
--   Scrubjay's own health


-- =================================================================================================
-- People, scopes and access
-- =================================================================================================

-- Humans, with their membership, availability and whom they were merged into.
CREATE TABLE people (
    id bigint NOT NULL,
    name text NOT NULL,
    display_name text,
    admin boolean DEFAULT false NOT NULL,
    guest boolean DEFAULT false NOT NULL,
    enrolled boolean DEFAULT false NOT NULL,
    deactivated_at timestamp with time zone,
    time_zone text,
    quiet_from time without time zone,
    quiet_until time without time zone,
    away_until timestamp with time zone,
    stand_in_id bigint,
    merged_into bigint,
    away_from timestamp with time zone,
    CONSTRAINT people_check CHECK ((NOT (admin AND guest))),
    CONSTRAINT people_check1 CHECK (((quiet_from IS NULL) = (quiet_until IS NULL))),
    CONSTRAINT people_time_zone_check CHECK ((('2000-01-01 00:00:00+00'::timestamp with time zone AT TIME ZONE time_zone) > '-infinity'::timestamp without time zone))
);
ALTER TABLE people ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME people_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY people
    ADD CONSTRAINT people_pkey PRIMARY KEY (id);
CREATE INDEX people_admins ON people USING btree (id) WHERE admin;
CREATE INDEX people_away ON people USING btree (away_until) WHERE (away_until IS NOT NULL);
CREATE UNIQUE INDEX people_lower_idx ON people USING btree (lower(name));
CREATE INDEX people_stand_ins ON people USING btree (stand_in_id) WHERE (stand_in_id IS NOT NULL);
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE ON people FOR EACH ROW EXECUTE FUNCTION audit_change();
CREATE TRIGGER private_scope AFTER INSERT ON people FOR EACH ROW EXECUTE FUNCTION add_private_scope();
CREATE TRIGGER release_pings AFTER UPDATE OF quiet_from, quiet_until, time_zone ON people FOR EACH ROW EXECUTE FUNCTION release_pings();
CREATE TRIGGER wipe_from_timelines AFTER UPDATE OF name ON people FOR EACH ROW WHEN (((new.name = ('erased-'::text || new.id)) AND (old.name <> new.name))) EXECUTE FUNCTION wipe_from_timelines();
ALTER TABLE ONLY people
    ADD CONSTRAINT people_merged_into_fkey FOREIGN KEY (merged_into) REFERENCES people(id);
ALTER TABLE ONLY people
    ADD CONSTRAINT people_stand_in_id_fkey FOREIGN KEY (stand_in_id) REFERENCES people(id);
CREATE POLICY managed ON people TO scrubjay_gateway, scrubjay_operator USING (( SELECT managing() AS managing));
ALTER TABLE people ENABLE ROW LEVEL SECURITY;
GRANT SELECT,INSERT,UPDATE ON TABLE people TO scrubjay_operator;
GRANT SELECT,INSERT,UPDATE ON TABLE people TO scrubjay_gateway;

-- A person's accounts in chat, and their other routes.
CREATE TABLE identities (
    id bigint NOT NULL,
    person_id bigint NOT NULL,
    route text NOT NULL,
    address text NOT NULL,
    status text DEFAULT 'linked'::text NOT NULL,
    with_content boolean DEFAULT true NOT NULL,
    secret text DEFAULT ((new_id() || new_id()) || new_id()) NOT NULL,
    CONSTRAINT identities_route_check CHECK ((is_chat(route) OR (route = ANY (ARRAY['email'::text, 'webhook'::text, 'apprise'::text])))),
    CONSTRAINT identities_status_check CHECK ((status = ANY (ARRAY['linked'::text, 'member'::text, 'guest'::text, 'outsider'::text, 'gone'::text])))
);
ALTER TABLE identities ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME identities_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY identities
    ADD CONSTRAINT identities_person_id_route_address_key UNIQUE (person_id, route, address);
ALTER TABLE ONLY identities
    ADD CONSTRAINT identities_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX identities_route_address_idx ON identities USING btree (route, address) WHERE is_chat(route);
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE ON identities FOR EACH ROW EXECUTE FUNCTION audit_change();
ALTER TABLE ONLY identities
    ADD CONSTRAINT identities_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE identities ENABLE ROW LEVEL SECURITY;
CREATE POLICY managed ON identities TO scrubjay_gateway, scrubjay_operator USING (( SELECT managing() AS managing));
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE identities TO scrubjay_operator;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE identities TO scrubjay_gateway;

-- The units of access. Every piece of team content lies in exactly one.
CREATE TABLE scopes (
    id bigint NOT NULL,
    name text NOT NULL,
    kind text GENERATED ALWAYS AS (split_part(name, '/'::text, 1)) STORED NOT NULL,
    person_id bigint,
    review_platform text,
    review_channel text,
    second_person boolean DEFAULT false NOT NULL,
    approved_only boolean DEFAULT false NOT NULL,
    may_leave boolean NOT NULL,
    CONSTRAINT scopes_check CHECK (((kind = 'private'::text) = (person_id IS NOT NULL))),
    CONSTRAINT scopes_check1 CHECK (((review_platform IS NULL) = (review_channel IS NULL))),
    CONSTRAINT scopes_name_check CHECK ((name ~ '^(system|(team|client|project|channel|private)/[^/]+)$'::text))
);
ALTER TABLE scopes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scopes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY scopes
    ADD CONSTRAINT scopes_name_key UNIQUE (name);
ALTER TABLE ONLY scopes
    ADD CONSTRAINT scopes_pkey PRIMARY KEY (id);
CREATE INDEX scopes_person_id_idx ON scopes USING btree (person_id);
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE ON scopes FOR EACH ROW EXECUTE FUNCTION audit_change();
CREATE TRIGGER default_may_leave BEFORE INSERT ON scopes FOR EACH ROW EXECUTE FUNCTION default_may_leave();
CREATE TRIGGER placed AFTER UPDATE OF approved_only ON scopes FOR EACH ROW WHEN ((old.approved_only <> new.approved_only)) EXECUTE FUNCTION place_records();
ALTER TABLE ONLY scopes
    ADD CONSTRAINT scopes_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
CREATE POLICY managed ON scopes TO scrubjay_gateway, scrubjay_operator USING (( SELECT managing() AS managing));
CREATE POLICY readable ON scopes FOR SELECT USING ((id IN ( SELECT readable_scopes() AS readable_scopes)));
ALTER TABLE scopes ENABLE ROW LEVEL SECURITY;
GRANT SELECT,INSERT,UPDATE ON TABLE scopes TO scrubjay_operator;
GRANT SELECT,INSERT,UPDATE ON TABLE scopes TO scrubjay_gateway;
GRANT SELECT(id) ON TABLE scopes TO scrubjay_api;
GRANT SELECT(name) ON TABLE scopes TO scrubjay_api;
GRANT SELECT(kind) ON TABLE scopes TO scrubjay_api;

-- The role that a person was given in a scope.
CREATE TABLE grants (
    person_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    role role NOT NULL
);
ALTER TABLE ONLY grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (person_id, scope_id);
CREATE INDEX grants_scope_id_idx ON grants USING btree (scope_id);
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE ON grants FOR EACH ROW EXECUTE FUNCTION audit_change();
ALTER TABLE ONLY grants
    ADD CONSTRAINT grants_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE ONLY grants
    ADD CONSTRAINT grants_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE grants ENABLE ROW LEVEL SECURITY;
CREATE POLICY managed ON grants TO scrubjay_gateway, scrubjay_operator USING (( SELECT managing() AS managing));
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE grants TO scrubjay_operator;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE grants TO scrubjay_gateway;

-- Programs with a token, each with one owner.
CREATE TABLE agents (
    id bigint NOT NULL,
    name text NOT NULL,
    owner_id bigint NOT NULL,
    token_sha256 bytea NOT NULL,
    only_scopes bigint[],
    open_scopes bigint[] DEFAULT '{}'::bigint[] NOT NULL
);
ALTER TABLE agents ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME agents_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY agents
    ADD CONSTRAINT agents_token_sha256_key UNIQUE (token_sha256);
CREATE UNIQUE INDEX agents_lower_idx ON agents USING btree (lower(name));
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE ON agents FOR EACH ROW EXECUTE FUNCTION audit_change();
CREATE TRIGGER end_sign_in AFTER UPDATE OF token_sha256, owner_id ON agents FOR EACH ROW WHEN (((new.token_sha256 IS DISTINCT FROM old.token_sha256) OR (new.owner_id IS DISTINCT FROM old.owner_id))) EXECUTE FUNCTION end_sign_in();
ALTER TABLE ONLY agents
    ADD CONSTRAINT agents_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES people(id);
ALTER TABLE agents ENABLE ROW LEVEL SECURITY;
CREATE POLICY managed ON agents TO scrubjay_gateway, scrubjay_operator USING (( SELECT managing() AS managing));
GRANT SELECT,INSERT,UPDATE ON TABLE agents TO scrubjay_operator;
GRANT SELECT,INSERT,UPDATE ON TABLE agents TO scrubjay_gateway;

-- The scope that a chat channel asks and proposes in. It grants nothing.
CREATE TABLE bindings (
    platform text NOT NULL,
    channel text NOT NULL,
    scope_id bigint NOT NULL
);
ALTER TABLE ONLY bindings
    ADD CONSTRAINT bindings_pkey PRIMARY KEY (platform, channel);
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE ON bindings FOR EACH ROW EXECUTE FUNCTION audit_change();
ALTER TABLE ONLY bindings
    ADD CONSTRAINT bindings_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE bindings ENABLE ROW LEVEL SECURITY;
CREATE POLICY managed ON bindings TO scrubjay_gateway, scrubjay_operator USING (( SELECT managing() AS managing));
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE bindings TO scrubjay_operator;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE bindings TO scrubjay_gateway;

-- Private channels and Discord roles whose members hold a role in a scope.
CREATE TABLE followed_groups (
    id bigint NOT NULL,
    platform text NOT NULL,
    kind text NOT NULL,
    address text NOT NULL,
    scope_id bigint NOT NULL,
    role role NOT NULL,
    CONSTRAINT followed_groups_kind_check CHECK ((kind = ANY (ARRAY['channel'::text, 'role'::text]))),
    CONSTRAINT followed_groups_role_check CHECK ((role < 'approver'::role))
);
ALTER TABLE followed_groups ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME followed_groups_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY followed_groups
    ADD CONSTRAINT followed_groups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY followed_groups
    ADD CONSTRAINT followed_groups_platform_kind_address_scope_id_key UNIQUE (platform, kind, address, scope_id);
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE ON followed_groups FOR EACH ROW EXECUTE FUNCTION audit_change();
ALTER TABLE ONLY followed_groups
    ADD CONSTRAINT followed_groups_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE followed_groups ENABLE ROW LEVEL SECURITY;
CREATE POLICY managed ON followed_groups TO scrubjay_gateway, scrubjay_operator USING (( SELECT managing() AS managing));
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE followed_groups TO scrubjay_operator;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE followed_groups TO scrubjay_gateway;

-- Who is in each followed group at present.
CREATE TABLE followers (
    person_id bigint NOT NULL,
    group_id bigint NOT NULL
);
ALTER TABLE ONLY followers
    ADD CONSTRAINT followers_pkey PRIMARY KEY (person_id, group_id);
ALTER TABLE ONLY followers
    ADD CONSTRAINT followers_group_id_fkey FOREIGN KEY (group_id) REFERENCES followed_groups(id) ON DELETE CASCADE;
ALTER TABLE ONLY followers
    ADD CONSTRAINT followers_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE followers ENABLE ROW LEVEL SECURITY;
CREATE POLICY managed ON followers FOR SELECT TO scrubjay_gateway, scrubjay_operator USING (( SELECT managing() AS managing));
GRANT SELECT ON TABLE followers TO scrubjay_operator;
GRANT SELECT ON TABLE followers TO scrubjay_gateway;

-- The language that each person last wrote in, or chose.
CREATE TABLE languages (
    person_id bigint NOT NULL,
    language text NOT NULL,
    chosen boolean NOT NULL,
    CONSTRAINT languages_language_check CHECK ((length(language) <= 20))
);
ALTER TABLE ONLY languages
    ADD CONSTRAINT languages_pkey PRIMARY KEY (person_id);
ALTER TABLE ONLY languages
    ADD CONSTRAINT languages_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE languages ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON languages TO scrubjay_gateway USING ((person_id = ( SELECT current_person() AS current_person)));
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE languages TO scrubjay_gateway;

-- Channels where questions are answered without a mention.
CREATE TABLE auto_answers (
    platform text NOT NULL,
    channel text NOT NULL
);
ALTER TABLE ONLY auto_answers
    ADD CONSTRAINT auto_answers_pkey PRIMARY KEY (platform, channel);
CREATE TRIGGER audited AFTER INSERT OR DELETE ON auto_answers FOR EACH ROW EXECUTE FUNCTION audit_change();
ALTER TABLE auto_answers ENABLE ROW LEVEL SECURITY;
CREATE POLICY managed ON auto_answers TO scrubjay_gateway USING (( SELECT managing() AS managing));
CREATE POLICY own ON auto_answers FOR SELECT TO scrubjay_gateway USING ((platform = setting('platform'::text)));
GRANT SELECT,INSERT,DELETE ON TABLE auto_answers TO scrubjay_gateway;

-- Who changed access or inspected a scope, and when.
CREATE TABLE audit_log (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    login text DEFAULT SESSION_USER NOT NULL,
    actor text,
    action text NOT NULL,
    detail jsonb NOT NULL
);
ALTER TABLE audit_log ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME audit_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
CREATE INDEX audit_log_withdrawals ON audit_log USING btree (id) WHERE ((action ~~ '%.erased'::text) OR (action ~~ 'chain_steps.%'::text));
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON audit_log FOR EACH STATEMENT EXECUTE FUNCTION keep_unchanged();
ALTER TABLE audit_log ENABLE ROW LEVEL SECURITY;
CREATE POLICY managed ON audit_log FOR SELECT TO scrubjay_operator USING (managing());
GRANT SELECT ON TABLE audit_log TO scrubjay_operator;

CREATE TYPE role AS ENUM (
    'reader',
    'contributor',
    'approver'
);

-- The one statement of who holds which role where.
CREATE VIEW access WITH (security_invoker='true') AS
 SELECT m.person_id,
    held.scope_id,
    held.role,
    held.as_admin
   FROM memberships m,
    LATERAL ( SELECT grants.scope_id,
            grants.role,
            false AS "?column?"
           FROM grants
          WHERE ((grants.person_id = m.person_id) AND (m.membership <> 'gone'::text))
        UNION ALL
         SELECT followed_groups.scope_id,
            followed_groups.role,
            false
           FROM (followers
             JOIN followed_groups ON ((followed_groups.id = followers.group_id)))
          WHERE ((followers.person_id = m.person_id) AND (m.membership = 'member'::text))
        UNION ALL
         SELECT scopes.id,
            'contributor'::role,
            false
           FROM scopes
          WHERE ((scopes.name = 'system'::text) AND (m.membership = 'member'::text))
        UNION ALL
         SELECT scopes.id,
            'approver'::role,
            false
           FROM scopes
          WHERE ((scopes.person_id = m.person_id) AND (m.membership = 'member'::text))
        UNION ALL
         SELECT scopes.id,
            'approver'::role,
            true
           FROM scopes
          WHERE (m.admin AND (m.membership = 'member'::text) AND (scopes.kind <> 'private'::text) AND ((scopes.kind <> 'channel'::text) OR (scopes.id IN ( SELECT g.scope_id
                   FROM (followers
                     JOIN followed_groups g ON ((g.id = followers.group_id)))
                  WHERE (followers.person_id = m.person_id)))))
        UNION ALL
         SELECT theirs.scope_id,
            theirs.role,
            false
           FROM (people away
             JOIN grants theirs ON ((theirs.person_id = away.id)))
          WHERE ((away.stand_in_id = m.person_id) AND (m.membership = 'member'::text) AND (theirs.role = 'approver'::role) AND (away.away_until > clock()) AND COALESCE((away.away_from <= clock()), true) AND (EXISTS ( SELECT
                   FROM memberships a
                  WHERE ((a.person_id = away.id) AND (a.membership = 'member'::text)))) AND (theirs.scope_id IN ( SELECT scopes.id
                   FROM scopes
                  WHERE (scopes.name = 'system'::text)
                UNION ALL
                 SELECT grants.scope_id
                   FROM grants
                  WHERE (grants.person_id = m.person_id)
                UNION ALL
                 SELECT followed_groups.scope_id
                   FROM (followers
                     JOIN followed_groups ON ((followed_groups.id = followers.group_id)))
                  WHERE (followers.person_id = m.person_id))))) held(scope_id, role, as_admin);
GRANT SELECT ON TABLE access TO scrubjay_operator;
GRANT SELECT ON TABLE access TO scrubjay_gateway;

CREATE VIEW admins WITH (security_invoker='true') AS
 SELECT person_id
   FROM memberships
  WHERE (admin AND (membership = 'member'::text));
GRANT SELECT ON TABLE admins TO scrubjay_operator;
GRANT SELECT ON TABLE admins TO scrubjay_gateway;

-- The operator's word and the platforms' both count, and the stricter one wins.
CREATE OR REPLACE VIEW memberships WITH (security_invoker='true') AS
 SELECT people.id AS person_id,
        CASE
            WHEN ((people.deactivated_at IS NOT NULL) OR bool_and((identities.status = 'gone'::text))) THEN 'gone'::text
            WHEN (people.guest OR bool_and((identities.status <> ALL (ARRAY['linked'::text, 'member'::text])))) THEN 'guest'::text
            ELSE 'member'::text
        END AS membership,
    people.admin
   FROM (people
     LEFT JOIN identities ON (((identities.person_id = people.id) AND is_chat(identities.route))))
  GROUP BY people.id;
GRANT SELECT ON TABLE memberships TO scrubjay_operator;
GRANT SELECT ON TABLE memberships TO scrubjay_gateway;

CREATE FUNCTION add_private_scope() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    wanted text := 'private/' || lower(new.name);
begin
    -- A merged person's scope keeps its name, which hashes cover, so the name may be taken.
    insert into scopes (name, person_id) values (wanted, new.id) on conflict do nothing;
    if not found then
        insert into scopes (name, person_id) values (wanted || '-' || new_id(), new.id);
    end if;
    return null;
end $$;

CREATE FUNCTION audit(action text, detail jsonb) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 INSERT INTO audit_log (actor, action, detail)
   VALUES (current_name(), audit.action, audit.detail);
END;

CREATE FUNCTION audit_change() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    changed jsonb := to_jsonb(coalesce(new, old)) - 'token_sha256' - 'secret';
begin
    if new is distinct from old then
        -- Webhook and Apprise addresses hold credentials.
        perform audit(tg_table_name || '.' || lower(tg_op),
                      case when changed ->> 'route' in ('webhook', 'apprise')
                           then changed - 'address' else changed end);
    end if;
    return null;
end $$;

CREATE FUNCTION captured_into(channel_id text) RETURNS text
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT scopes.name FROM (captures JOIN scopes ON ((scopes.id = captures.scope_id))) WHERE ((captures.platform = setting('platform'::text)) AND (captures.channel = captured_into.channel_id)));
GRANT ALL ON FUNCTION captured_into(channel_id text) TO scrubjay_gateway;

-- Every deadline reads this, so a test can move time by replacing it.
CREATE FUNCTION clock() RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN now();
GRANT ALL ON FUNCTION clock() TO scrubjay_api;
GRANT ALL ON FUNCTION clock() TO scrubjay_gateway;
GRANT ALL ON FUNCTION clock() TO scrubjay_operator;

CREATE FUNCTION current_agent() RETURNS bigint
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    shown bytea := secret_hash(setting('token'));
begin
    if session_user <> 'scrubjay_api' then
        return null;
    end if;
    return coalesce(
        (select id from agents where token_sha256 = shown),
        (select agent_id from assistants
         where access_sha256 = shown and renewed_at > clock() - interval '1 hour'));
end $$;
GRANT ALL ON FUNCTION current_agent() TO scrubjay_api;
GRANT ALL ON FUNCTION current_agent() TO scrubjay_gateway;
GRANT ALL ON FUNCTION current_agent() TO scrubjay_operator;

CREATE FUNCTION current_name() RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT agents.name FROM agents WHERE (agents.id = current_agent())), name_of(current_person()));

-- Someone who is merged in the middle of a question goes on as the person that was kept.
CREATE FUNCTION current_person() RETURNS bigint
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT memberships.person_id FROM memberships WHERE ((SESSION_USER = ANY (ARRAY['scrubjay_gateway'::name, 'scrubjay_operator'::name])) AND (memberships.membership <> 'gone'::text) AND (memberships.person_id = (SELECT COALESCE(people.merged_into, people.id) AS "coalesce" FROM people WHERE (people.id = (setting('person'::text))::bigint)))));
GRANT ALL ON FUNCTION current_person() TO scrubjay_api;
GRANT ALL ON FUNCTION current_person() TO scrubjay_gateway;
GRANT ALL ON FUNCTION current_person() TO scrubjay_operator;

-- Every policy runs this in every statement, and planning it costs more than running it.
CREATE FUNCTION current_roles() RETURNS TABLE(scope_id bigint, role role)
    LANGUAGE plpgsql STABLE ROWS 20
    SET plan_cache_mode TO 'force_generic_plan'
    AS $$
declare
    person bigint := current_person();
    agent agents;
begin
    if person is null then
        select * into agent from agents where id = (select current_agent());
    end if;
    return query
    select a.scope_id, max(a.role) from access as a
    where a.person_id = coalesce(agent.owner_id, person)
      and (agent.id is null or not a.as_admin)
      and (agent.only_scopes is null or a.scope_id = any(agent.only_scopes))
    group by a.scope_id;
end $$;

-- A column's default cannot look at the rest of its row.
CREATE FUNCTION default_may_leave() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    new.may_leave := coalesce(new.may_leave, new.name !~ '^(private|channel)/');
    return new;
end $$;

CREATE FUNCTION hand_over(leaver bigint, heir bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    b blockers;
begin
    -- They were made from what the leaver could read.
    delete from kept_replies where agent_id in (select id from agents where owner_id = leaver);
    update agents set owner_id = heir where owner_id = leaver;
    update syncs set owner_id = heir where owner_id = leaver;
    update chain_steps set person_id = heir where person_id = leaver;
    update rotations set members = array_replace(members, leaver, heir) where leaver = any(members);
    update overrides set person_id = heir where person_id = leaver and ends_at > clock();
    update people set stand_in_id = nullif(heir, id) where stand_in_id = leaver;
    for b in
        update blockers set owner_id = case owner_id when leaver then heir else owner_id end,
                            holder_id = coalesce(nullif(holder_id, leaver), heir)
        where status <> 'resolved' and leaver in (owner_id, holder_id) returning *
    loop
        perform redraw(null, b.id);
        -- Someone else who has taken it keeps it.
        if b.holder_id = heir then
            perform climb_unless_muted(b, 0);
        end if;
    end loop;
end $$;
GRANT ALL ON FUNCTION hand_over(leaver bigint, heir bigint) TO scrubjay_operator;
GRANT ALL ON FUNCTION hand_over(leaver bigint, heir bigint) TO scrubjay_gateway;

CREATE FUNCTION holds(person bigint, scope bigint, least_role role) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM access WHERE ((access.person_id = holds.person) AND (access.scope_id = holds.scope) AND (access.role >= holds.least_role))));

CREATE FUNCTION is_admin() RETURNS boolean
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (EXISTS (SELECT FROM admins WHERE (admins.person_id = current_person())));
GRANT ALL ON FUNCTION is_admin() TO scrubjay_operator;
GRANT ALL ON FUNCTION is_admin() TO scrubjay_gateway;

CREATE FUNCTION is_away(person people) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((((person).away_until > clock()) AND COALESCE(((person).away_from <= clock()), true)) IS TRUE);

CREATE FUNCTION is_chat(route text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (route = ANY (ARRAY['slack'::text, 'discord'::text, 'terminal'::text]));
GRANT ALL ON FUNCTION is_chat(route text) TO scrubjay_operator;
GRANT ALL ON FUNCTION is_chat(route text) TO scrubjay_gateway;

CREATE FUNCTION keep_unchanged() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    -- No login may write these tables, so the setting serves only the erasing functions.
    if tg_op = 'UPDATE' and current_setting('scrubjay.erasing', true) = 'on' then
        return null;
    end if;
    raise exception 'rows of % are kept as written', tg_table_name using errcode = 'SJ403';
end $$;

CREATE FUNCTION locale_of(d deliveries) RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN (SELECT jsonb_build_object('time_zone', people.time_zone, 'language', languages.language) AS jsonb_build_object FROM ((COALESCE((locale_of.d).person_id, (SELECT errands.to_id FROM errands WHERE (errands.id = (locale_of.d).errand_id))) reader(reader) LEFT JOIN people ON ((people.id = reader.reader))) LEFT JOIN languages ON ((languages.person_id = reader.reader))));

CREATE FUNCTION managing() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((setting('managing'::text) IS NOT NULL) AND ((SESSION_USER = 'scrubjay_operator'::name) OR is_admin()));
GRANT ALL ON FUNCTION managing() TO scrubjay_operator;
GRANT ALL ON FUNCTION managing() TO scrubjay_gateway;

-- By a whole name or, failing that, a first name.
CREATE FUNCTION member_called(called text) RETURNS bigint
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    matches bigint[];
begin
    if not exists (select from memberships where person_id = current_person() and membership = 'member') then
        perform refuse(403, 'An admin has to name the stand-in of a guest.');
    end if;
    matches := array(
        select id from people join memberships on person_id = id
        where membership = 'member' and id <> current_person()
          and lower(called) in (lower(name), lower(display_name), lower(split_part(display_name, ' ', 1)))
        order by lower(called) in (lower(name), lower(display_name)) is not true
        fetch first 1 row with ties);
    if cardinality(matches) <> 1 then
        perform refuse(400, format('I need exactly one other member called "%s", and found %s.',
                                   called, cardinality(matches)));
    end if;
    return matches[1];
end $$;
GRANT ALL ON FUNCTION member_called(called text) TO scrubjay_gateway;

-- The duplicate's row stays, deactivated, because decisions name it.
CREATE FUNCTION merge_people(duplicate bigint, kept bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    delete from identities as i where person_id = duplicate and exists (
        select from identities where (person_id, route, address) = (kept, i.route, i.address));
    update identities set person_id = kept where person_id = duplicate;
    insert into grants as g select kept, scope_id, role from grants where person_id = duplicate
    on conflict (person_id, scope_id) do update set role = greatest(g.role, excluded.role);
    delete from grants where person_id = duplicate;
    update scopes set person_id = kept where person_id = duplicate;
    update memories set person_id = kept where person_id = duplicate;
    update deliveries set person_id = kept where person_id = duplicate;
    update blockers set owner_id = case owner_id when duplicate then kept else owner_id end,
                        holder_id = case holder_id when duplicate then kept else holder_id end
    where status = 'resolved' and duplicate in (owner_id, holder_id);
    perform hand_over(duplicate, kept);
    update people as p
    set enrolled = false, admin = p.admin or (d.admin and not p.guest),
        display_name = coalesce(p.display_name, d.display_name),
        time_zone = coalesce(p.time_zone, d.time_zone)
    from people as d where p.id = kept and d.id = duplicate;
    update people set name = name || ' (merged ' || id || ')', deactivated_at = clock()
    where id = duplicate;
    update people set merged_into = kept where duplicate in (id, merged_into);
    perform follow_merges();
end $$;
GRANT ALL ON FUNCTION merge_people(duplicate bigint, kept bigint) TO scrubjay_operator;

CREATE FUNCTION name_of(person bigint) RETURNS text
    LANGUAGE sql STABLE
    RETURN (SELECT COALESCE(people.display_name, people.name) AS "coalesce" FROM people WHERE (people.id = name_of.person));

-- Random, so an id tells nothing about how much else exists.
CREATE FUNCTION new_id() RETURNS text
    LANGUAGE sql
    RETURN "left"(encode(sha256(uuid_send(gen_random_uuid())), 'hex'::text), 16);
GRANT ALL ON FUNCTION new_id() TO scrubjay_operator;
GRANT ALL ON FUNCTION new_id() TO scrubjay_gateway;

CREATE FUNCTION own_preferences() RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT jsonb_build_object('time_zone', people.time_zone, 'language', languages.language, 'language_chosen', (languages.chosen IS TRUE), 'quiet_from', people.quiet_from, 'quiet_until', people.quiet_until, 'away_from', people.away_from, 'away_until', people.away_until, 'stand_in_id', people.stand_in_id, 'stand_in', name_of(people.stand_in_id)) AS jsonb_build_object FROM (people LEFT JOIN languages ON ((languages.person_id = people.id))) WHERE (people.id = current_person()));
GRANT ALL ON FUNCTION own_preferences() TO scrubjay_gateway;

CREATE FUNCTION readable_scopes() RETURNS SETOF bigint
    LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 20
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    own bigint[] := array(select scope_id from current_roles());
begin
    if setting('aside') is not null then
        return query select scope_set_aside();
        return;
    elsif setting('within') is not null then
        own := array(
            select id from scopes where id = any(own) and name in ('system', setting('within')));
    end if;
    if setting('audience') is null then
        return query select unnest(own);
        return;
    end if;
    -- A large audience is dear to work out, so it is kept until the transaction ends. A login that
    -- forged this would gain nothing: it only narrows `own`, by an audience which that login names.
    if setting('shared') is null then
        perform set_config('scrubjay.shared', array(
            select scopes_shared_by(setting('audience')::jsonb, own))::text, true);
    end if;
    return query select unnest(own) intersect select unnest(setting('shared')::bigint[]);
end $$;
GRANT ALL ON FUNCTION readable_scopes() TO scrubjay_api;
GRANT ALL ON FUNCTION readable_scopes() TO scrubjay_gateway;
GRANT ALL ON FUNCTION readable_scopes() TO scrubjay_operator;

CREATE FUNCTION refuse(status integer, message text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    raise exception using errcode = 'SJ' || status, message = message;
end $$;

CREATE FUNCTION require_agent() RETURNS bigint
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    if current_agent() is null then
        perform refuse(401, 'The token is not that of any agent.');
    end if;
    return current_agent();
end $$;
GRANT ALL ON FUNCTION require_agent() TO scrubjay_api;

-- Those of the candidates that every account may read. An unknown account may read nothing.
CREATE FUNCTION scopes_shared_by(audience jsonb, candidates bigint[]) RETURNS SETOF bigint
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 WITH present AS (
          SELECT DISTINCT jsonb_array_elements_text((scopes_shared_by.audience -> 'accounts'::text)) AS address
         )
  SELECT access.scope_id
    FROM ((present
      JOIN identities i ON (((i.address = present.address) AND (i.route = (scopes_shared_by.audience ->> 'platform'::text)) AND is_chat(i.route) AND (i.status <> 'gone'::text))))
      JOIN access ON ((access.person_id = i.person_id)))
   WHERE (access.scope_id = ANY (ARRAY( SELECT scopes.id
            FROM scopes
           WHERE ((scopes.id = ANY (scopes_shared_by.candidates)) AND ((scopes.kind = 'system'::text) OR (NOT ((scopes_shared_by.audience -> 'public'::text))::boolean))))))
   GROUP BY access.scope_id
  HAVING (count(DISTINCT present.address) = ( SELECT count(*) AS count
            FROM present present_1));
END;

-- The readable scopes whose passages may leave. There are none when the question itself may not:
-- it is content of the place where it was asked.
CREATE FUNCTION scopes_that_may_leave() RETURNS text[]
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 WITH allowed AS (
          SELECT scopes.name
            FROM scopes
           WHERE (scopes.may_leave AND (scopes.id IN ( SELECT readable_scopes() AS readable_scopes)))
         )
  SELECT ARRAY( SELECT allowed.name
            FROM allowed
           WHERE
                 CASE
                     WHEN (setting('within'::text) IS NOT NULL) THEN (setting('within'::text) IN ( SELECT allowed_1.name
                        FROM allowed allowed_1))
                     WHEN (setting('audience'::text) IS NOT NULL) THEN (((setting('audience'::text))::jsonb -> 'public'::text))::boolean
                     ELSE (NOT (EXISTS ( SELECT
                        FROM (agents
                          JOIN scopes ON ((scopes.id = ANY (agents.only_scopes))))
                       WHERE ((agents.id = current_agent()) AND (NOT scopes.may_leave)))))
                 END) AS "array";
END;
GRANT ALL ON FUNCTION scopes_that_may_leave() TO scrubjay_api;
GRANT ALL ON FUNCTION scopes_that_may_leave() TO scrubjay_gateway;
GRANT ALL ON FUNCTION scopes_that_may_leave() TO scrubjay_operator;

-- Returns what the stand-in is called.
CREATE FUNCTION set_own_absence(leaves timestamp with time zone, back timestamp with time zone, cover bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    if current_person() is null then
        perform refuse(403, 'I do not know you as one of this team.');
    elsif cover is not null and not exists (
        select from memberships where person_id = current_person() and membership = 'member'
    ) then
        perform refuse(403, 'An admin has to name the stand-in of a guest.');
    elsif cover is not null and not exists (
        select from memberships
        where person_id = cover and person_id <> current_person() and membership = 'member'
    ) then
        perform refuse(400, 'A stand-in has to be another member of the team.');
    end if;
    update people set away_from = leaves, away_until = back, stand_in_id = cover
    where id = current_person();
end $$;
GRANT ALL ON FUNCTION set_own_absence(leaves timestamp with time zone, back timestamp with time zone, cover bigint) TO scrubjay_gateway;

CREATE FUNCTION set_own_quiet_hours(starts time without time zone, ends time without time zone, zone text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 UPDATE people SET quiet_from = set_own_quiet_hours.starts, quiet_until = set_own_quiet_hours.ends, time_zone = COALESCE(set_own_quiet_hours.zone, people.time_zone)
   WHERE (people.id = current_person());
END;
GRANT ALL ON FUNCTION set_own_quiet_hours(starts time without time zone, ends time without time zone, zone text) TO scrubjay_gateway;

CREATE FUNCTION setting(name text) RETURNS text
    LANGUAGE sql STABLE
    RETURN NULLIF(current_setting(('scrubjay.'::text || name), true), ''::text);
GRANT ALL ON FUNCTION setting(name text) TO scrubjay_api;
GRANT ALL ON FUNCTION setting(name text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION setting(name text) TO scrubjay_operator;


-- =================================================================================================
-- Records and importing
-- =================================================================================================

-- Something said or written, whole: a document, a chat message or an agent's turn.
CREATE TABLE records (
    id bigint NOT NULL,
    scope_id bigint NOT NULL,
    origin text NOT NULL,
    found_in text,
    kind text NOT NULL,
    source text NOT NULL,
    title text NOT NULL,
    url text,
    author text,
    dated_at timestamp with time zone,
    outside text,
    imported_at timestamp with time zone DEFAULT now() NOT NULL,
    text text NOT NULL,
    sha256 bytea NOT NULL,
    cut_sha256 bytea,
    approved_sha256 bytea,
    approved_by bigint,
    shelved jsonb,
    speaker_id bigint,
    CONSTRAINT records_kind_check CHECK ((kind = ANY (ARRAY['document'::text, 'thread'::text, 'conversation'::text])))
);
ALTER TABLE records ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME records_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY records
    ADD CONSTRAINT records_pkey PRIMARY KEY (id);
ALTER TABLE ONLY records
    ADD CONSTRAINT records_scope_id_origin_key UNIQUE (scope_id, origin);
CREATE INDEX records_sha256_scope_id_idx ON records USING btree (sha256, scope_id);
CREATE INDEX records_source_scope_id_idx ON records USING btree (source, scope_id);
CREATE TRIGGER unsigned BEFORE INSERT OR UPDATE OF author ON records FOR EACH ROW WHEN ((new.kind = 'document'::text)) EXECUTE FUNCTION drop_erased_author();
ALTER TABLE ONLY records
    ADD CONSTRAINT records_approved_by_fkey FOREIGN KEY (approved_by) REFERENCES people(id);
ALTER TABLE ONLY records
    ADD CONSTRAINT records_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE ONLY records
    ADD CONSTRAINT records_speaker_id_fkey FOREIGN KEY (speaker_id) REFERENCES people(id);
CREATE POLICY readable ON records FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
ALTER TABLE records ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON TABLE records TO scrubjay_api;
GRANT SELECT ON TABLE records TO scrubjay_gateway;
GRANT SELECT ON TABLE records TO scrubjay_operator;

-- Folders and files that an approver vouches for as a whole.
CREATE TABLE official_sources (
    scope_id bigint NOT NULL,
    source text NOT NULL
);
ALTER TABLE ONLY official_sources
    ADD CONSTRAINT official_sources_pkey PRIMARY KEY (scope_id, source);
ALTER TABLE ONLY official_sources
    ADD CONSTRAINT official_sources_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE official_sources ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON official_sources FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT ON TABLE official_sources TO scrubjay_api;
GRANT SELECT ON TABLE official_sources TO scrubjay_gateway;
GRANT SELECT ON TABLE official_sources TO scrubjay_operator;

-- Hashes of passages that a person has marked outdated, which no answer quotes.
CREATE TABLE outdated_quotes (
    scope_id bigint NOT NULL,
    origin_md5 text NOT NULL,
    text_md5 text NOT NULL
);
ALTER TABLE ONLY outdated_quotes
    ADD CONSTRAINT outdated_quotes_pkey PRIMARY KEY (scope_id, origin_md5, text_md5);
ALTER TABLE ONLY outdated_quotes
    ADD CONSTRAINT outdated_quotes_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE outdated_quotes ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON outdated_quotes FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT ON TABLE outdated_quotes TO scrubjay_api;
GRANT SELECT ON TABLE outdated_quotes TO scrubjay_gateway;
GRANT SELECT ON TABLE outdated_quotes TO scrubjay_operator;

-- What was imported from a disk, so that a part of it is later named as the whole was.
CREATE TABLE imported_paths (
    scope_id bigint NOT NULL,
    origin text NOT NULL,
    url text
);
ALTER TABLE ONLY imported_paths
    ADD CONSTRAINT imported_paths_pkey PRIMARY KEY (scope_id, origin);
ALTER TABLE ONLY imported_paths
    ADD CONSTRAINT imported_paths_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE imported_paths ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON imported_paths USING (false);

CREATE FUNCTION add_official_hints(version bigint, passage_ids bigint[]) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 INSERT INTO official_hints (version_id, passage_id)  SELECT v.id,
             p.id
            FROM versions v,
             passages p
           WHERE ((v.id = add_official_hints.version) AND (v.xmin = xid(pg_current_xact_id())) AND (p.id = ANY ((add_official_hints.passage_ids)[:2])) AND (p.scope_id IN ( SELECT current_roles.scope_id
                    FROM current_roles() current_roles(scope_id, role)))) ON CONFLICT DO NOTHING;
END;
GRANT ALL ON FUNCTION add_official_hints(version bigint, passage_ids bigint[]) TO scrubjay_api;
GRANT ALL ON FUNCTION add_official_hints(version bigint, passage_ids bigint[]) TO scrubjay_gateway;
GRANT ALL ON FUNCTION add_official_hints(version bigint, passage_ids bigint[]) TO scrubjay_operator;

CREATE FUNCTION approver_of_record(wanted bigint) RETURNS text
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT name_of(records.approved_by) AS name_of FROM records WHERE ((records.id = approver_of_record.wanted) AND (records.approved_sha256 = records.sha256) AND (records.scope_id IN (SELECT readable_scopes() AS readable_scopes))));
GRANT ALL ON FUNCTION approver_of_record(wanted bigint) TO scrubjay_gateway;

CREATE FUNCTION files_held(scope_name text, under text) RETURNS text[]
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN ARRAY(SELECT DISTINCT COALESCE(records.found_in, records.origin) AS "coalesce" FROM records WHERE ((records.scope_id = scope_to_import_into(files_held.scope_name)) AND starts_with((COALESCE(records.found_in, records.origin) || '/'::text), files_held.under)));
GRANT ALL ON FUNCTION files_held(scope_name text, under text) TO scrubjay_importer;

-- Cards that quote a passage lose it when the passage goes.
CREATE FUNCTION hint_gone() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    perform redraw(old.version_id, null);
    return null;
end $$;

-- Gives a record these passages. Those that read the same as before keep their vectors.
CREATE FUNCTION index_record(wanted bigint, pieces jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    held records;
    outdated bigint[] := array(select id from passages where record_id = wanted order by id);
begin
    update records set cut_sha256 = sha256(convert_to(pieces::text, 'utf8')), shelved = null
    where id = wanted returning * into held;
    perform add_passages(held.scope_id, wanted, null, held.text, pieces);
    if outdated <> '{}' then
        with prior as (
            select distinct on (context) context, model, vector
            from passages join embeddings on passage_id = id where record_id = wanted
        ), kept as (
            insert into embeddings
            select id, scope_id, model, vector from passages join prior using (context)
            where record_id = wanted and id > outdated[cardinality(outdated)]
            returning passage_id, model
        )
        update passages set embedded_by = kept.model from kept where id = kept.passage_id;
        delete from passages where id = any(outdated);
    end if;
    perform place_record(wanted);
end $$;

CREATE FUNCTION indexing_progress(scope_name text, model text) RETURNS TABLE(waiting bigint, failed bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT count(*) AS count,
     count(*) FILTER (WHERE (passages.embed_failures > 1)) AS count
    FROM passages
   WHERE ((passages.scope_id = scope_to_import_into(indexing_progress.scope_name)) AND ((passages.embedded_by < indexing_progress.model) OR (passages.embedded_by > indexing_progress.model)));
END;
GRANT ALL ON FUNCTION indexing_progress(scope_name text, model text) TO scrubjay_importer;

-- Whoever uploaded it or said it.
CREATE FUNCTION keeper_of(held records) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT COALESCE(people.merged_into, people.id) AS "coalesce" FROM people WHERE (people.id = COALESCE(("substring"((keeper_of.held).origin, '^upload:person-(\d+)/'::text))::bigint, (SELECT agents.owner_id FROM agents WHERE (agents.id = ("substring"((keeper_of.held).origin, '^upload:agent-(\d+)/'::text))::bigint)), (keeper_of.held).speaker_id, (SELECT identities.person_id FROM (messages JOIN identities ON (((identities.address = messages.account) AND starts_with(messages.origin, (identities.route || ':'::text))))) WHERE (messages.record_id = (keeper_of.held).id)))));

-- Gives what was just uploaded the address at which the file itself can be opened.
CREATE FUNCTION link_upload(scope_name text, under text, link text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 UPDATE records SET url = link_upload.link
   WHERE ((records.scope_id = ( SELECT scopes.id
            FROM scopes
           WHERE (scopes.name = scope_to_upload_into(link_upload.scope_name)))) AND starts_with((COALESCE(records.found_in, records.origin) || '/'::text), (upload_prefix() || link_upload.under)) AND (records.url IS NULL));
END;
GRANT ALL ON FUNCTION link_upload(scope_name text, under text, link text) TO scrubjay_gateway;

CREATE FUNCTION lock_import(scope bigint) RETURNS void
    LANGUAGE sql
    RETURN pg_advisory_xact_lock(hashtext('import'::text), (scope)::integer);

CREATE FUNCTION may_mend(wanted bigint) RETURNS boolean
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (EXISTS (SELECT FROM records WHERE ((records.id = may_mend.wanted) AND holds(current_person(), records.scope_id, (CASE WHEN (keeper_of(records.*) = current_person()) THEN 'contributor'::text ELSE 'approver'::text END)::role))));
GRANT ALL ON FUNCTION may_mend(wanted bigint) TO scrubjay_gateway;

-- `how` is `outdated` (the passages named), `restored` (all of them) or `removed`.
CREATE FUNCTION mend_record(wanted bigint, how text, passage_ids bigint[]) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    held records := (select records from records where id = wanted and may_mend(id));
begin
    if held.id is null then
        perform refuse(404, 'That document is gone, or it is not yours to change.');
    elsif how = 'restored' then
        delete from outdated_quotes where (scope_id, origin_md5) = (held.scope_id, md5(held.origin));
    elsif how = 'outdated' or not starts_with(held.origin, 'upload:') then
        -- An import or a sync brings a removed document back, but not into answers.
        insert into outdated_quotes
        select held.scope_id, md5(held.origin), md5(text) from passages
        where record_id = wanted and (how = 'removed' or id = any(passage_ids))
        on conflict do nothing;
    end if;
    if how = 'removed' then
        perform lock_import(held.scope_id);
        delete from records where id = wanted;
    end if;
    perform audit('record.' || how, jsonb_build_object('id', wanted, 'via', deciding_via()));
end $$;
GRANT ALL ON FUNCTION mend_record(wanted bigint, how text, passage_ids bigint[]) TO scrubjay_gateway;

-- Returns it, with those above and below it.
CREATE FUNCTION note_path(scope_name text, path text, link text) RETURNS TABLE(origin text, url text)
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 DELETE FROM imported_paths p
   WHERE ((p.scope_id = scope_to_import_into(note_path.scope_name)) AND starts_with(p.origin, (note_path.path || '/'::text)) AND (note_path.link IS NOT NULL) AND (strpos(substr(p.origin, length(note_path.path)), '/.'::text) = 0));
 INSERT INTO imported_paths (scope_id, origin, url)
   VALUES (scope_to_import_into(note_path.scope_name), note_path.path, note_path.link) ON CONFLICT(scope_id, origin) DO UPDATE SET url = COALESCE(note_path.link, imported_paths.url);
 SELECT p.origin,
     p.url
    FROM imported_paths p
   WHERE ((p.scope_id = scope_to_import_into(note_path.scope_name)) AND (starts_with((note_path.path || '/'::text), (p.origin || '/'::text)) OR starts_with(p.origin, (note_path.path || '/'::text))));
END;
GRANT ALL ON FUNCTION note_path(scope_name text, path text, link text) TO scrubjay_importer;

-- Takes a record out of the index, or puts it back, as its scope and its approval require.
CREATE FUNCTION place_record(wanted bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    held records;
begin
    select * into held from records where id = wanted for no key update;
    if (select approved_only from scopes where id = held.scope_id)
       and held.approved_sha256 is distinct from held.sha256 then
        update records set shelved = coalesce(shelved, to_jsonb(array(
            select jsonb_build_object(
                'start', start, 'end', start + length(p.text), 'line', line, 'heading', heading,
                'speaker', speaker, 'context', context, 'place', place,
                'terms', (select jsonb_object_agg(term, count) from postings where passage_id = p.id))
            from passages as p where record_id = wanted order by p.id)))
        where id = wanted;
        delete from passages where record_id = wanted;
    elsif held.shelved is not null then
        perform add_passages(held.scope_id, wanted, null, held.text, held.shelved);
        update records set shelved = null where id = wanted;
    end if;
end $$;

CREATE FUNCTION place_records() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    perform place_record(id) from records where scope_id = new.id;
    return null;
end $$;

-- Documents found under a prefix, but for the origins kept and whatever is under a spared prefix.
-- Chat messages stay: an export is a window on a channel, not the whole of it.
CREATE FUNCTION remove_records(scope_name text, under text, kept text[], spared text[] DEFAULT '{}'::text[]) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 WITH removed AS (
          DELETE FROM records
           WHERE ((records.scope_id = scope_to_import_into(remove_records.scope_name)) AND (records.kind <> 'thread'::text) AND starts_with((COALESCE(records.found_in, records.origin) || '/'::text), remove_records.under) AND (NOT (EXISTS ( SELECT
                    FROM unnest(remove_records.kept) k(k)
                   WHERE (k.k = records.origin)))) AND (NOT ((COALESCE(records.found_in, records.origin) || '/'::text) ^@ ANY (remove_records.spared))))
           RETURNING 1 AS "?column?"
         )
  SELECT count(*) AS count
    FROM removed;
END;
GRANT ALL ON FUNCTION remove_records(scope_name text, under text, kept text[], spared text[]) TO scrubjay_importer;

CREATE FUNCTION scope_to_import_into(scope_name text) RETURNS bigint
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $_$
declare
    scope bigint := (select id from scopes where name = scope_name);
begin
    if scope is null then
        perform refuse(404, format(
            'There is no scope "%1$s". Create it with: scrubjay scope add %1$s', scope_name));
    end if;
    return scope;
end $_$;
GRANT ALL ON FUNCTION scope_to_import_into(scope_name text) TO scrubjay_importer;

-- Returns `added`, `changed` or `unchanged`.
CREATE FUNCTION store_record(scope_name text, given jsonb, pieces jsonb) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    incoming records := jsonb_populate_record(null::records, given);
    held records;
begin
    incoming.scope_id := scope_to_import_into(scope_name);
    incoming.sha256 := sha256(convert_to(incoming.text, 'utf8'));
    incoming.cut_sha256 := sha256(convert_to(pieces::text, 'utf8'));
    if buried('text', incoming.text) or buried('origin', incoming.origin) then
        perform refuse(400, 'an admin has erased it');
    elsif incoming.dated_at not between '0001-01-01 UTC' and '9999-12-31 23:59:59 UTC' then
        incoming.dated_at := null;
    end if;
    -- Two imports of one folder would otherwise both add each file.
    perform lock_origin(incoming.scope_id, incoming.origin);
    select * into held from records where scope_id = incoming.scope_id and origin = incoming.origin;
    if not found and starts_with(incoming.origin, 'file:') then
        -- The same file under the same name is the same record, though its folder has moved.
        perform lock_origin(incoming.scope_id, incoming.source);
        select * into held from records
        where scope_id = incoming.scope_id and sha256 = incoming.sha256
          and source = incoming.source and starts_with(origin, 'file:')
        limit 1;
    end if;

    if held.id is null then
        insert into records (scope_id, origin, found_in, kind, source, title, url, author, dated_at,
                             text, sha256, cut_sha256, outside)
        values (incoming.scope_id, incoming.origin, incoming.found_in, incoming.kind,
                incoming.source, incoming.title, incoming.url, incoming.author, incoming.dated_at,
                incoming.text, incoming.sha256, incoming.cut_sha256, incoming.outside)
        returning * into held;
        perform add_passages(held.scope_id, held.id, null, held.text, pieces);
        perform place_record(held.id);
        return 'added';
    end if;

    incoming.outside := coalesce(incoming.outside, held.outside);
    update records
    set origin = incoming.origin, found_in = incoming.found_in, source = incoming.source,
        title = incoming.title, url = incoming.url, author = incoming.author,
        dated_at = incoming.dated_at, outside = incoming.outside
    where id = held.id
      and (origin, found_in, source, title, url, author, dated_at, outside) is distinct from
          (incoming.origin, incoming.found_in, incoming.source, incoming.title, incoming.url,
           incoming.author, incoming.dated_at, incoming.outside);
    if (held.sha256, held.cut_sha256) = (incoming.sha256, incoming.cut_sha256) then
        return 'unchanged';
    end if;
    update records set text = incoming.text, sha256 = incoming.sha256, imported_at = now()
    where id = held.id and sha256 <> incoming.sha256;
    perform index_record(held.id, pieces);
    return 'changed';
end $$;
GRANT ALL ON FUNCTION store_record(scope_name text, given jsonb, pieces jsonb) TO scrubjay_importer;

CREATE FUNCTION uploader_of_record(wanted bigint) RETURNS text
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT name_of(keeper_of(records.*)) AS name_of FROM records WHERE ((records.id = uploader_of_record.wanted) AND starts_with(records.origin, 'upload:'::text) AND (records.scope_id IN (SELECT readable_scopes() AS readable_scopes))));
GRANT ALL ON FUNCTION uploader_of_record(wanted bigint) TO scrubjay_gateway;


-- =================================================================================================
-- Memories and their review
-- =================================================================================================

-- One statement, across all its versions.
CREATE TABLE memories (
    id text DEFAULT new_id() NOT NULL,
    scope_id bigint NOT NULL,
    agent_id bigint,
    person_id bigint,
    record_id bigint,
    overheard boolean DEFAULT false NOT NULL,
    pinned boolean DEFAULT false NOT NULL,
    used_at timestamp with time zone,
    weight integer DEFAULT 2 NOT NULL,
    challenged boolean DEFAULT false NOT NULL,
    erased boolean DEFAULT false NOT NULL,
    CONSTRAINT memories_check CHECK ((num_nonnulls(agent_id, person_id) <= 1))
);
ALTER TABLE ONLY memories
    ADD CONSTRAINT memories_id_scope_id_key UNIQUE (id, scope_id);
ALTER TABLE ONLY memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (id);
CREATE INDEX memories_record_id_idx ON memories USING btree (record_id) WHERE (record_id IS NOT NULL);
ALTER TABLE ONLY memories
    ADD CONSTRAINT memories_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES agents(id);
ALTER TABLE ONLY memories
    ADD CONSTRAINT memories_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE ONLY memories
    ADD CONSTRAINT memories_record_id_fkey FOREIGN KEY (record_id) REFERENCES records(id) ON DELETE SET NULL;
ALTER TABLE ONLY memories
    ADD CONSTRAINT memories_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE memories ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON memories FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT ON TABLE memories TO scrubjay_api;
GRANT SELECT ON TABLE memories TO scrubjay_gateway;
GRANT SELECT ON TABLE memories TO scrubjay_operator;

-- The immutable wordings of a memory, each with the hash that an approval binds.
CREATE TABLE versions (
    id bigint NOT NULL,
    memory_id text NOT NULL,
    scope_id bigint NOT NULL,
    number integer NOT NULL,
    kind text NOT NULL,
    text text NOT NULL,
    reason text,
    excerpt text,
    valid_until timestamp with time zone,
    outside text,
    url text,
    anchor_path text,
    anchor_blob text,
    replaces bigint[] NOT NULL,
    author_id bigint,
    proposed_by text NOT NULL,
    proposed_at timestamp with time zone DEFAULT clock() NOT NULL,
    sha256 text NOT NULL,
    CONSTRAINT no_hidden_text CHECK ((regexp_replace(concat(text, reason, excerpt), '\U0001F3F4\U000E0067\U000E0062[\U000E0061-\U000E007A]{3}\U000E007F'::text, ''::text, 'g'::text) !~ '[\u202A-\u202E\u2066-\u2069\U000E0000-\U000E007F]'::text)),
    CONSTRAINT versions_anchor_blob_check CHECK ((anchor_blob ~ '^([0-9a-f]{40}|[0-9a-f]{64})$'::text)),
    CONSTRAINT versions_anchor_path_check CHECK ((length(anchor_path) <= 500)),
    CONSTRAINT versions_excerpt_check CHECK ((length(excerpt) <= 2000)),
    CONSTRAINT versions_kind_check CHECK ((kind = ANY (ARRAY['decision'::text, 'fact'::text, 'preference'::text, 'hypothesis'::text, 'research'::text, 'status'::text, 'procedure'::text, 'lesson'::text, 'intention'::text]))),
    CONSTRAINT versions_outside_check CHECK ((outside = ANY (ARRAY['web'::text, 'mail'::text, 'issue'::text, 'other'::text]))),
    CONSTRAINT versions_reason_check CHECK ((length(reason) <= 1000)),
    CONSTRAINT versions_text_check CHECK (((length(text) >= 1) AND (length(text) <= 10000))),
    CONSTRAINT versions_url_check CHECK (((url ~ '^https?://'::text) AND (length(url) <= 1000)))
);
ALTER TABLE versions ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY versions
    ADD CONSTRAINT versions_id_scope_id_sha256_key UNIQUE (id, scope_id, sha256);
ALTER TABLE ONLY versions
    ADD CONSTRAINT versions_memory_id_number_key UNIQUE (memory_id, number);
ALTER TABLE ONLY versions
    ADD CONSTRAINT versions_pkey PRIMARY KEY (id);
CREATE INDEX advising_versions ON versions USING btree (id) WHERE (kind = ANY (ARRAY['procedure'::text, 'lesson'::text]));
CREATE INDEX versions_scope_id_md5_idx ON versions USING btree (scope_id, md5(plain_words(text)));
CREATE TRIGGER hashed BEFORE INSERT ON versions FOR EACH ROW EXECUTE FUNCTION hash_version();
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON versions FOR EACH STATEMENT EXECUTE FUNCTION keep_unchanged();
ALTER TABLE ONLY versions
    ADD CONSTRAINT versions_author_id_fkey FOREIGN KEY (author_id) REFERENCES people(id);
ALTER TABLE ONLY versions
    ADD CONSTRAINT versions_memory_id_scope_id_fkey FOREIGN KEY (memory_id, scope_id) REFERENCES memories(id, scope_id);
CREATE POLICY readable ON versions FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
ALTER TABLE versions ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON TABLE versions TO scrubjay_api;
GRANT SELECT ON TABLE versions TO scrubjay_gateway;
GRANT SELECT ON TABLE versions TO scrubjay_operator;

-- A person's approval or rejection of one version.
CREATE TABLE decisions (
    version_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    sha256 text NOT NULL,
    outcome text NOT NULL,
    person_id bigint NOT NULL,
    decided_by text NOT NULL,
    via text NOT NULL,
    reason text,
    decided_at timestamp with time zone DEFAULT clock() NOT NULL,
    CONSTRAINT decisions_outcome_check CHECK ((outcome = ANY (ARRAY['approved'::text, 'rejected'::text]))),
    CONSTRAINT decisions_reason_check CHECK ((length(reason) <= 1000))
);
ALTER TABLE ONLY decisions
    ADD CONSTRAINT decisions_pkey PRIMARY KEY (version_id);
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON decisions FOR EACH STATEMENT EXECUTE FUNCTION keep_unchanged();
CREATE TRIGGER made AFTER INSERT ON decisions FOR EACH ROW EXECUTE FUNCTION decision_made();
ALTER TABLE ONLY decisions
    ADD CONSTRAINT decisions_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE ONLY decisions
    ADD CONSTRAINT decisions_version_id_scope_id_sha256_fkey FOREIGN KEY (version_id, scope_id, sha256) REFERENCES versions(id, scope_id, sha256);
ALTER TABLE decisions ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON decisions FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT ON TABLE decisions TO scrubjay_api;
GRANT SELECT ON TABLE decisions TO scrubjay_gateway;
GRANT SELECT ON TABLE decisions TO scrubjay_operator;

-- A person's word that an approved version was checked, and how.
CREATE TABLE verifications (
    version_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    person_id bigint NOT NULL,
    verified_by text NOT NULL,
    how text NOT NULL,
    verified_at timestamp with time zone DEFAULT clock() NOT NULL,
    CONSTRAINT verifications_how_check CHECK (((length(how) >= 1) AND (length(how) <= 1000)))
);
ALTER TABLE ONLY verifications
    ADD CONSTRAINT verifications_pkey PRIMARY KEY (version_id);
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON verifications FOR EACH STATEMENT EXECUTE FUNCTION keep_unchanged();
ALTER TABLE ONLY verifications
    ADD CONSTRAINT verifications_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE ONLY verifications
    ADD CONSTRAINT verifications_version_id_fkey FOREIGN KEY (version_id) REFERENCES decisions(version_id);
CREATE POLICY readable ON verifications FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
ALTER TABLE verifications ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON TABLE verifications TO scrubjay_api;
GRANT SELECT ON TABLE verifications TO scrubjay_gateway;
GRANT SELECT ON TABLE verifications TO scrubjay_operator;

-- When an approved version stopped being in use, other than by expiring.
CREATE TABLE endings (
    version_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    ended_as text NOT NULL,
    ended_at timestamp with time zone DEFAULT clock() NOT NULL,
    CONSTRAINT endings_ended_as_check CHECK ((ended_as = ANY (ARRAY['replaced'::text, 'retired'::text, 'erased'::text])))
);
ALTER TABLE ONLY endings
    ADD CONSTRAINT endings_pkey PRIMARY KEY (version_id);
CREATE TRIGGER kept BEFORE DELETE OR UPDATE OR TRUNCATE ON endings FOR EACH STATEMENT EXECUTE FUNCTION keep_unchanged();
CREATE TRIGGER withdraw_advice AFTER INSERT ON endings FOR EACH ROW EXECUTE FUNCTION withdraw_advice();
ALTER TABLE ONLY endings
    ADD CONSTRAINT endings_version_id_fkey FOREIGN KEY (version_id) REFERENCES decisions(version_id);
ALTER TABLE endings ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON endings FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT ON TABLE endings TO scrubjay_api;
GRANT SELECT ON TABLE endings TO scrubjay_gateway;
GRANT SELECT ON TABLE endings TO scrubjay_operator;

-- Approved memory that a proposal seems to repeat or contradict.
CREATE TABLE hints (
    version_id bigint NOT NULL,
    other_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    relation text NOT NULL,
    CONSTRAINT hints_relation_check CHECK ((relation = ANY (ARRAY['duplicate'::text, 'contradiction'::text])))
);
ALTER TABLE ONLY hints
    ADD CONSTRAINT hints_pkey PRIMARY KEY (version_id, other_id);
ALTER TABLE ONLY hints
    ADD CONSTRAINT hints_other_id_fkey FOREIGN KEY (other_id) REFERENCES versions(id);
ALTER TABLE ONLY hints
    ADD CONSTRAINT hints_version_id_fkey FOREIGN KEY (version_id) REFERENCES versions(id);
ALTER TABLE hints ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON hints FOR SELECT USING (((scope_id IN ( SELECT readable_scopes() AS readable_scopes)) AND (EXISTS ( SELECT
   FROM versions
  WHERE (versions.id = hints.other_id)))));
GRANT SELECT ON TABLE hints TO scrubjay_api;
GRANT SELECT ON TABLE hints TO scrubjay_gateway;
GRANT SELECT ON TABLE hints TO scrubjay_operator;

-- Passages of official sources that a proposal seems to contradict.
CREATE TABLE official_hints (
    version_id bigint NOT NULL,
    passage_id bigint NOT NULL
);
ALTER TABLE ONLY official_hints
    ADD CONSTRAINT official_hints_pkey PRIMARY KEY (version_id, passage_id);
CREATE INDEX official_hints_passage_id_idx ON official_hints USING btree (passage_id);
CREATE TRIGGER gone AFTER DELETE ON official_hints FOR EACH ROW EXECUTE FUNCTION hint_gone();
ALTER TABLE ONLY official_hints
    ADD CONSTRAINT official_hints_passage_id_fkey FOREIGN KEY (passage_id) REFERENCES passages(id) ON DELETE CASCADE;
ALTER TABLE ONLY official_hints
    ADD CONSTRAINT official_hints_version_id_fkey FOREIGN KEY (version_id) REFERENCES versions(id);
ALTER TABLE official_hints ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON official_hints FOR SELECT USING (((EXISTS ( SELECT
   FROM versions
  WHERE (versions.id = official_hints.version_id))) AND (EXISTS ( SELECT
   FROM passages
  WHERE (passages.id = official_hints.passage_id)))));
GRANT SELECT ON TABLE official_hints TO scrubjay_api;
GRANT SELECT ON TABLE official_hints TO scrubjay_gateway;
GRANT SELECT ON TABLE official_hints TO scrubjay_operator;

-- Who is to hear how a proposal ends, and where.
CREATE TABLE awaited_decisions (
    memory_id text NOT NULL,
    person_id bigint NOT NULL,
    place jsonb
);
ALTER TABLE ONLY awaited_decisions
    ADD CONSTRAINT awaited_decisions_pkey PRIMARY KEY (memory_id, person_id);
ALTER TABLE ONLY awaited_decisions
    ADD CONSTRAINT awaited_decisions_memory_id_fkey FOREIGN KEY (memory_id) REFERENCES memories(id);
ALTER TABLE ONLY awaited_decisions
    ADD CONSTRAINT awaited_decisions_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE awaited_decisions ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON awaited_decisions USING (false);

-- Outside quotes attached to a hypothesis, and the side a person put each on.
CREATE TABLE evidence (
    id text DEFAULT new_id() NOT NULL,
    memory_id text NOT NULL,
    scope_id bigint NOT NULL,
    url text NOT NULL,
    quote text NOT NULL,
    attached_by text NOT NULL,
    attached_at timestamp with time zone DEFAULT clock() NOT NULL,
    mark text,
    marked_by bigint,
    CONSTRAINT evidence_check CHECK (((mark IS NULL) = (marked_by IS NULL))),
    CONSTRAINT evidence_mark_check CHECK ((mark = ANY (ARRAY['supporting'::text, 'opposing'::text, 'irrelevant'::text]))),
    CONSTRAINT evidence_quote_check CHECK (((length(quote) >= 1) AND (length(quote) <= 2000))),
    CONSTRAINT evidence_url_check CHECK (((url ~ '^https?://'::text) AND (length(url) <= 1000)))
);
ALTER TABLE ONLY evidence
    ADD CONSTRAINT evidence_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX evidence_memory_id_md5_idx ON evidence USING btree (memory_id, md5((url || quote)));
ALTER TABLE ONLY evidence
    ADD CONSTRAINT evidence_marked_by_fkey FOREIGN KEY (marked_by) REFERENCES people(id);
ALTER TABLE ONLY evidence
    ADD CONSTRAINT evidence_memory_id_fkey FOREIGN KEY (memory_id) REFERENCES memories(id);
ALTER TABLE evidence ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON evidence FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT ON TABLE evidence TO scrubjay_api;
GRANT SELECT ON TABLE evidence TO scrubjay_gateway;
GRANT SELECT ON TABLE evidence TO scrubjay_operator;

-- The weekly upkeep of each scope: when it is due, and what it found.
CREATE TABLE upkeep_runs (
    scope_id bigint NOT NULL,
    due_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY upkeep_runs
    ADD CONSTRAINT upkeep_runs_pkey PRIMARY KEY (scope_id);
ALTER TABLE ONLY upkeep_runs
    ADD CONSTRAINT upkeep_runs_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
CREATE POLICY nobody ON upkeep_runs USING (false);
ALTER TABLE upkeep_runs ENABLE ROW LEVEL SECURITY;

CREATE VIEW in_use WITH (security_invoker='true') AS
 SELECT id,
    version_id,
    number,
    scope_id,
    scope,
    kind,
    text,
    reason,
    excerpt,
    valid_until,
    outside,
    url,
    proposed_by,
    proposed_at,
    anchor_path,
    anchor_blob,
    sha256,
    replaces,
    status,
    decided_by,
    decided_at,
    rejected_because,
    later_outcome,
    later_decided_by,
    verified_by,
    verified_at,
    verified_how,
    ended_as,
    ended_at,
    expired,
    pinned,
    weight,
    used_at,
    challenged,
    erased
   FROM proposals
  WHERE ((status = 'approved'::text) AND (ended_at IS NULL) AND (NOT expired));
GRANT SELECT ON TABLE in_use TO scrubjay_api;
GRANT SELECT ON TABLE in_use TO scrubjay_gateway;
GRANT SELECT ON TABLE in_use TO scrubjay_operator;

-- Every version, with all that has happened to it. `id` is its memory's.
CREATE VIEW proposals WITH (security_invoker='true') AS
 SELECT v.memory_id AS id,
    v.id AS version_id,
    v.number,
    v.scope_id,
    scopes.name AS scope,
    v.kind,
    v.text,
    v.reason,
    v.excerpt,
    v.valid_until,
    v.outside,
    v.url,
    v.proposed_by,
    v.proposed_at,
    v.anchor_path,
    v.anchor_blob,
    v.sha256,
    ARRAY( SELECT versions.text
           FROM versions
          WHERE (versions.id = ANY (v.replaces))
          ORDER BY versions.id) AS replaces,
    COALESCE(d.outcome,
        CASE
            WHEN ((later.id IS NOT NULL) OR m.erased) THEN 'outdated'::text
            ELSE 'pending'::text
        END) AS status,
    d.decided_by,
    d.decided_at,
    d.reason AS rejected_because,
    later.outcome AS later_outcome,
    later.decided_by AS later_decided_by,
    checked.verified_by,
    checked.verified_at,
    checked.how AS verified_how,
    endings.ended_as,
    endings.ended_at,
    COALESCE((v.valid_until <= clock()), false) AS expired,
    m.pinned,
    m.weight,
    m.used_at,
    m.challenged,
    m.erased
   FROM ((((((versions v
     JOIN memories m ON ((m.id = v.memory_id)))
     JOIN scopes ON ((scopes.id = v.scope_id)))
     LEFT JOIN decisions d ON ((d.version_id = v.id)))
     LEFT JOIN verifications checked ON ((checked.version_id = v.id)))
     LEFT JOIN endings ON ((endings.version_id = v.id)))
     LEFT JOIN LATERAL ( SELECT versions.id,
            decisions.outcome,
            decisions.decided_by
           FROM (versions
             LEFT JOIN decisions ON ((decisions.version_id = versions.id)))
          WHERE ((versions.memory_id = v.memory_id) AND (versions.number > v.number))
          ORDER BY versions.number DESC
         LIMIT 1) later ON (true));
GRANT SELECT ON TABLE proposals TO scrubjay_api;
GRANT SELECT ON TABLE proposals TO scrubjay_gateway;
GRANT SELECT ON TABLE proposals TO scrubjay_operator;

-- Returns the errand's id, which is the open one's if there is one with its kind and key.
CREATE FUNCTION add_errand(given jsonb) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
    e errands := jsonb_populate_record(null::errands, given);
begin
    insert into errands (kind, key, scope_id, memory_ids, record_id, from_id, to_id, personal, facts)
    values (e.kind, coalesce(e.key, new_id()), e.scope_id, coalesce(e.memory_ids, '{}'),
            e.record_id, current_person(), e.to_id, e.personal is true, coalesce(e.facts, '{}'))
    on conflict (kind, key) where outcome is null do nothing returning id into e.id;
    if not found then
        return (select id from errands where (kind, key) = (e.kind, e.key) and outcome is null);
    end if;
    perform route_errand(e.id);
    return e.id;
end $$;

-- Two waiting proposals hint at each other, since either may be approved first.
CREATE FUNCTION add_hints(version bigint, others bigint[], relations text[]) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 INSERT INTO hints (version_id, other_id, scope_id, relation)  SELECT pair.id,
             pair.other_id,
             v.scope_id,
             hint.relation
            FROM versions v,
             (UNNEST((add_hints.others)[:6], (add_hints.relations)[:6]) hint(other_id, relation)
              JOIN proposals other ON ((other.version_id = hint.other_id))),
             LATERAL ( SELECT v.id,
                     hint.other_id
                 UNION ALL
                  SELECT hint.other_id,
                     v.id
                   WHERE ((other.status = 'pending'::text) AND (other.scope_id = v.scope_id))) pair
           WHERE ((v.id = add_hints.version) AND (v.xmin = xid(pg_current_xact_id())) AND (other.scope_id IN ( SELECT current_roles.scope_id
                    FROM current_roles() current_roles(scope_id, role)))) ON CONFLICT DO NOTHING;
END;
GRANT ALL ON FUNCTION add_hints(version bigint, others bigint[], relations text[]) TO scrubjay_api;
GRANT ALL ON FUNCTION add_hints(version bigint, others bigint[], relations text[]) TO scrubjay_gateway;
GRANT ALL ON FUNCTION add_hints(version bigint, others bigint[], relations text[]) TO scrubjay_operator;

-- A repeat of a text that is waiting or was rejected is answered with that one, and makes no card.
CREATE FUNCTION add_memory(in_scope bigint, given jsonb) RETURNS bigint
    LANGUAGE plpgsql
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    words text := md5(plain_words(given ->> 'text'));
    same bigint;
    memory memories;
begin
    perform pg_advisory_xact_lock(hashtext('propose'), hashtext(words));
    select max(version_id) into same from proposals
    where scope_id = in_scope and md5(plain_words(text)) = words and not erased
      and (status = 'rejected' or status = 'pending' and not expired)
      and not exists (select from decisions as d
                      where d.version_id = proposals.version_id and via = 'withdrawal');
    if same is not null then
        return same;
    end if;
    insert into memories (scope_id, agent_id, person_id)
    values (in_scope, current_agent(), current_person()) returning * into memory;
    return add_version(memory, given);
end $$;

-- `given` may hold text, kind, reason, excerpt, valid_until, outside, url, anchor and replaces.
CREATE FUNCTION add_version(memory memories, given jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
    latest versions;
    draft versions;
    added bigint;
begin
    select * into latest from versions where memory_id = memory.id order by number desc limit 1;
    -- What a revision does not mention stays as it was.
    draft := jsonb_populate_record(latest, given);
    if draft.valid_until <= clock() then
        perform refuse(400, case when given ? 'valid_until' then 'valid_until is in the past.'
                                 else 'This has expired, so it needs a new end date.' end);
    elsif buried('text', draft.text) then
        perform refuse(409, 'An admin has erased this text, so it cannot be proposed again.');
    elsif exists (
        select from unnest(draft.replaces) as wanted where not exists (
            select from versions join scopes on scopes.id = scope_id
            where versions.id = wanted and scope_id = memory.scope_id)
    ) then
        perform refuse(400, 'A memory can only replace others of its own scope.');
    end if;
    if draft.text is distinct from latest.text then
        draft.author_id := coalesce(
            current_person(), (select owner_id from agents where id = current_agent()));
        draft.proposed_by := coalesce(current_name(), 'Scrubjay');
        draft.reason := given ->> 'reason';
    end if;
    insert into versions (memory_id, scope_id, number, kind, text, reason, excerpt, valid_until,
                          outside, url, anchor_path, anchor_blob, replaces, author_id, proposed_by,
                          sha256)
    values (memory.id, memory.scope_id, coalesce(latest.number, 0) + 1, draft.kind, draft.text,
            draft.reason, draft.excerpt, draft.valid_until,
            -- Rewording does not make outside text the team's own.
            coalesce(draft.outside, latest.outside), draft.url, draft.anchor_path, draft.anchor_blob,
            array(select version_id from proposals
                  where status = 'approved' and ended_at is null and scope_id = memory.scope_id
                    and (id = memory.id or version_id = any(draft.replaces))),
            draft.author_id, draft.proposed_by, '')
    returning id into added;
    perform withdraw(latest.id, null);
    perform route_proposal(added);
    perform audit('proposal.version', jsonb_build_object('id', memory.id, 'version_id', added));
    return added;
end $$;

CREATE FUNCTION approve_record(wanted bigint, shown text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    held records;
    channel text := deciding_via();
begin
    select * into held from records
    where id = wanted and holds(current_person(), scope_id, 'approver') for no key update;
    if not found then
        perform refuse(404, 'There is no such document, or you may not approve it.');
    elsif length(shown) < 32 or not starts_with(encode(held.sha256, 'hex'), shown) then
        perform refuse(409, 'The document has changed since you were shown it. Nothing was approved.');
    end if;
    update records set approved_sha256 = sha256, approved_by = current_person() where id = wanted;
    perform place_record(wanted);
    perform audit('record.approved', jsonb_build_object(
        'id', wanted, 'sha256', encode(held.sha256, 'hex'), 'via', channel));
end $$;
GRANT ALL ON FUNCTION approve_record(wanted bigint, shown text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION approve_record(wanted bigint, shown text) TO scrubjay_operator;

CREATE FUNCTION ask_about(e evidence) RETURNS text
    LANGUAGE sql
    RETURN add_errand(jsonb_build_object('kind', 'evidence', 'key', (e).id, 'scope_id', (e).scope_id, 'memory_ids', ARRAY[(e).memory_id], 'facts', jsonb_build_object('evidence', (e).id, 'url', (e).url, 'text', (e).quote, 'agent', (e).attached_by)));

-- Once for each version, in the last fifth of its life and at most a week before the end.
-- What was meant to last under two days just lapses.
CREATE FUNCTION ask_if_still_true() RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT add_errand(jsonb_build_object('kind', 'still_true', 'key', (p.version_id)::text, 'scope_id', p.scope_id, 'memory_ids', ARRAY[p.id], 'to_id', owner_of(m.*), 'facts', jsonb_build_object('until', (clock() + (p.valid_until - p.decided_at))))) AS add_errand
    FROM (in_use p
      JOIN memories m USING (id))
   WHERE (((p.valid_until - p.decided_at) >= '2 days'::interval) AND ((p.valid_until - clock()) <= LEAST(((p.valid_until - p.decided_at) / (5)::double precision), '7 days'::interval)) AND (NOT (EXISTS ( SELECT
            FROM errands
           WHERE ((errands.kind = 'still_true'::text) AND (errands.key = (p.version_id)::text))))));
 DELETE FROM held_texts
   WHERE (held_texts.held_at < (clock() - '90 days'::interval));
END;
GRANT ALL ON FUNCTION ask_if_still_true() TO scrubjay_worker;

CREATE FUNCTION attach_evidence(wanted text, source text, words text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    memory memories := lock_memory(wanted, 'contributor');
    attached text;
begin
    if (standing_version(wanted)).kind <> 'hypothesis' then
        perform refuse(409, 'Evidence can only be attached to a hypothesis.');
    end if;
    select id into attached from evidence where (memory_id, url, quote) = (wanted, source, words);
    if not found then
        insert into evidence (memory_id, scope_id, url, quote, attached_by)
        values (wanted, memory.scope_id, source, words, current_name()) returning id into attached;
        perform ask_about(e) from evidence as e where id = attached;
    end if;
    return attached;
end $$;
GRANT ALL ON FUNCTION attach_evidence(wanted text, source text, words text) TO scrubjay_api;
GRANT ALL ON FUNCTION attach_evidence(wanted text, source text, words text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION attach_evidence(wanted text, source text, words text) TO scrubjay_operator;

CREATE FUNCTION await_decision(wanted text, place jsonb) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 INSERT INTO awaited_decisions (memory_id, person_id, place)
   VALUES ((lock_memory(await_decision.wanted)).id, current_person(), await_decision.place) ON CONFLICT(memory_id, person_id) DO UPDATE SET place = excluded.place;
END;
GRANT ALL ON FUNCTION await_decision(wanted text, place jsonb) TO scrubjay_gateway;

CREATE FUNCTION buried(kind text, words text) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM tombstones WHERE (tombstones.sha256 = stone(buried.kind, buried.words))));

-- `act` is verify (with `words` saying how), retire, keep, pin, unpin or challenge.
CREATE FUNCTION curate(wanted text, shown text, act text, words text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    memory memories := lock_memory(wanted, 'approver');
    channel text := deciding_via();
    held proposals := standing_version(wanted, shown);
begin
    case act
    when 'verify' then
        if coalesce(btrim(words), '') = '' then
            perform refuse(400, 'Say how you checked it. Nothing was verified.');
        end if;
        insert into verifications (version_id, scope_id, person_id, verified_by, how)
        values (held.version_id, held.scope_id, current_person(), current_name(), words)
        on conflict do nothing;
    when 'retire' then
        perform end_version(held.version_id, 'retired');
    when 'keep' then
        update memories set weight = greatest(weight, 2) where id = wanted;
    when 'pin', 'unpin' then
        update memories set pinned = (act = 'pin') where id = wanted;
    when 'challenge' then
        update memories set challenged = true where id = wanted;
    end case;
    perform audit('memory.' || act, jsonb_build_object('id', wanted, 'via', channel));
end $$;
GRANT ALL ON FUNCTION curate(wanted text, shown text, act text, words text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION curate(wanted text, shown text, act text, words text) TO scrubjay_operator;

-- Returns `decided`, `outdated` (the hash is not the latest), `already` (someone was first) or
-- `second` (someone else has to approve it).
CREATE FUNCTION decide(wanted text, shown text, verdict text, pieces jsonb, because text DEFAULT NULL::text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    memory memories := lock_memory(wanted, 'approver');
    person bigint := current_person();
    channel text := deciding_via();
    latest proposals;
    ended bigint[];
begin
    select * into latest from proposals where id = wanted order by number desc limit 1;
    ended := (select replaces from versions where id = latest.version_id);
    if latest.sha256 is distinct from shown then
        return 'outdated';
    elsif latest.status <> 'pending' then
        return 'already';
    elsif verdict = 'approved' and not may_decide(person, latest.version_id) then
        return 'second';
    elsif verdict = 'approved' and latest.expired then
        perform refuse(409, 'This expired while it waited. Approve it with a new end date, or reject it.');
    elsif verdict = 'approved' and buried('text', latest.text) then
        perform refuse(409, 'An admin has erased this text, so it cannot be approved.');
    elsif verdict = 'approved' and not successors(ended) <@ ended then
        -- Another change came first. This one must end that too, which its card did not show.
        perform add_version(memory, jsonb_build_object('replaces', successors(ended)));
        return 'outdated';
    end if;

    insert into decisions (version_id, scope_id, sha256, outcome, person_id, decided_by, via, reason)
    values (latest.version_id, memory.scope_id, shown, verdict, person, name_of(person), channel,
            because);
    if verdict = 'approved' then
        perform end_version(version, 'replaced') from unnest(ended) as version;
        perform add_passages(memory.scope_id, null, latest.version_id, latest.text, pieces);
        update memories set weight = greatest(weight, 2) where id = wanted;
        perform redraw(version_id, null) from hints where other_id = latest.version_id;
        perform reopen_evidence(memory) from versions
        where id = any(ended) and memory_id = wanted and text <> latest.text;
    end if;
    -- Earlier versions' cards say how it ended too.
    perform withdraw(id, null) from versions where memory_id = wanted;
    perform audit('proposal.' || verdict,
                  jsonb_build_object('id', wanted, 'sha256', shown, 'via', channel));
    return 'decided';
end $$;
GRANT ALL ON FUNCTION decide(wanted text, shown text, verdict text, pieces jsonb, because text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION decide(wanted text, shown text, verdict text, pieces jsonb, because text) TO scrubjay_operator;

-- How a person's word arrived. Refuses the command line once there is a better way.
CREATE FUNCTION deciding_via() RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
begin
    if session_user <> 'scrubjay_operator' then
        return coalesce(setting('platform'), 'chat');
    elsif setting('cli_decisions') is null
          and exists (select from platforms where name <> 'terminal') then
        perform refuse(403, 'A chat platform is connected, so decisions are made there. '
                            'To allow them here too, set SCRUBJAY_CLI_DECISIONS=true.');
    end if;
    return 'cli';
end $$;

CREATE FUNCTION decision_made() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    perform tell_of_ending(new.version_id, new.outcome, new.reason);
    return null;
end $$;

CREATE FUNCTION end_version(version bigint, how text) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 INSERT INTO endings (version_id, scope_id, ended_as)  SELECT decisions.version_id,
             decisions.scope_id,
             end_version.how AS how
            FROM decisions
           WHERE ((decisions.version_id = end_version.version) AND (decisions.outcome = 'approved'::text)) ON CONFLICT DO NOTHING;
 DELETE FROM passages
   WHERE (passages.version_id = end_version.version);
END;

-- A redrawn card shows memories as they were when it was sent, and so nothing new to someone
-- who has lost the scope since.
CREATE FUNCTION errand_json(e errands) RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN (errand_extras(e) || jsonb_build_object('id', (e).id, 'kind', (e).kind, 'facts', (e).facts, 'outcome', (e).outcome, 'record_id', (e).record_id, 'scope', (SELECT scopes.name FROM scopes WHERE (scopes.id = (errand_json.e).scope_id)), 'sender', name_of((e).from_id), 'closed_by', name_of((e).closed_by), 'memories', ARRAY(SELECT to_jsonb(shown.*) AS to_jsonb FROM unnest((errand_json.e).memory_ids) WITH ORDINALITY listed(id, place), LATERAL (SELECT p.id, p.version_id, p.number, p.scope_id, p.scope, p.kind, p.text, p.reason, p.excerpt, p.valid_until, p.outside, p.url, p.proposed_by, p.proposed_at, p.anchor_path, p.anchor_blob, p.sha256, p.replaces, p.status, p.decided_by, p.decided_at, p.rejected_because, p.later_outcome, p.later_decided_by, p.verified_by, p.verified_at, p.verified_how, p.ended_as, p.ended_at, p.expired, p.pinned, p.weight, p.used_at, p.challenged, p.erased FROM proposals p WHERE ((p.id = listed.id) AND (p.status = 'approved'::text) AND (p.decided_at <= (errand_json.e).created_at)) ORDER BY p.number DESC LIMIT 1) shown ORDER BY listed.place)));

CREATE FUNCTION finish_upkeep(in_scope bigint, proposed jsonb, listed text[], notes jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    -- The week's reading comes round again, so what was ever proposed is not proposed twice.
    perform add_memory(in_scope, given) from (
        select given from jsonb_array_elements(proposed) as given
        where not buried('text', given ->> 'text') and not exists (
            select from versions as v join memories as m on m.id = memory_id
            where v.scope_id = in_scope and md5(plain_words(text)) = md5(plain_words(given ->> 'text'))
              and (given -> 'replaces' is null or num_nonnulls(agent_id, person_id) = 0))
        limit 5) as fresh;
    if exists (select from unnest(listed) as l where not exists (
        select from memories where id = l and scope_id = in_scope)) then
        perform refuse(400, 'A digest cannot mix scopes.');
    elsif cardinality(listed) > 0 then
        perform add_errand(jsonb_build_object(
            'kind', 'upkeep', 'key', md5(concat(listed, notes, date_trunc('month', clock()))),
            'scope_id', in_scope, 'memory_ids', listed, 'facts', jsonb_build_object('notes', notes)));
    end if;
    update upkeep_runs set due_at = clock() + interval '7 days' where scope_id = in_scope;
end $$;
GRANT ALL ON FUNCTION finish_upkeep(in_scope bigint, proposed jsonb, listed text[], notes jsonb) TO scrubjay_worker;

-- A review channel will do if everyone in it may read the scope and, for a new card, one of them
-- may decide.
CREATE FUNCTION fit_for_review(delivery text, audience jsonb) RETURNS boolean
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (EXISTS (SELECT FROM (deliveries d JOIN versions v ON ((v.id = d.version_id))) WHERE ((d.id = fit_for_review.delivery) AND (v.scope_id IN (SELECT scopes_shared_by(fit_for_review.audience, ARRAY[v.scope_id]) AS scopes_shared_by)) AND ((d.status = 'sent'::text) OR (EXISTS (SELECT FROM identities i WHERE ((i.route = d.route) AND ((fit_for_review.audience -> 'accounts'::text) ? i.address) AND (i.person_id IN (SELECT grants.person_id FROM grants WHERE ((grants.scope_id = v.scope_id) AND (grants.role = 'approver'::role)) UNION ALL SELECT admins.person_id FROM admins)) AND may_decide(i.person_id, v.id))))))));
GRANT ALL ON FUNCTION fit_for_review(delivery text, audience jsonb) TO scrubjay_worker;

CREATE FUNCTION fit_for_thread(delivery text, audience jsonb) RETURNS boolean
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (EXISTS (SELECT FROM (deliveries d JOIN errands e ON ((e.id = d.errand_id))) WHERE ((d.id = fit_for_thread.delivery) AND (e.scope_id IN (SELECT scopes_shared_by(fit_for_thread.audience, ARRAY[e.scope_id]) AS scopes_shared_by)))));
GRANT ALL ON FUNCTION fit_for_thread(delivery text, audience jsonb) TO scrubjay_worker;

-- The id and number are hashed too, so a card for a text that was later restored stays outdated.
CREATE FUNCTION hash_version() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    new.sha256 := encode(sha256(convert_to(jsonb_build_array(
        new.memory_id, new.number, new.text, new.kind,
        (select name from scopes where id = new.scope_id),
        extract(epoch from new.valid_until), new.excerpt, new.outside, new.url,
        new.anchor_path, new.anchor_blob,
        array(select sha256 from versions where id = any(new.replaces) order by id)
    )::text, 'utf8')), 'hex');
    return new;
end $$;

-- One scope's week: its memory in use, and what was newly written. Null when no scope is due.
CREATE FUNCTION lease_upkeep() RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    in_scope bigint;
begin
    insert into upkeep_runs select id, clock() + interval '7 days' from scopes
    where not exists (select from upkeep_runs where scope_id = id) on conflict do nothing;
    update upkeep_runs set due_at = clock() + interval '1 hour'
    where scope_id = (select scope_id from upkeep_runs where due_at <= clock()
                      limit 1 for update skip locked)
    returning scope_id into in_scope;
    if not found then
        return null;
    end if;
    return jsonb_build_object(
        'scope_id', in_scope,
        'now', clock(),
        'memories', array(select to_jsonb(p) from in_use as p where scope_id = in_scope
                          order by version_id desc limit 3000),
        -- Records only, never memories or digests, so that no summary feeds on a summary.
        -- A day more than the week, for a run that was late.
        'said', array(
            select jsonb_build_array(record_id, p.text)
            from passages as p join records as r on r.id = record_id
            where r.scope_id = in_scope and r.outside is null
              and r.imported_at > clock() - interval '8 days'
            order by p.id desc limit 20000));
end $$;
GRANT ALL ON FUNCTION lease_upkeep() TO scrubjay_worker;

-- Holds the memory, so that revisions and decisions on it happen one at a time.
CREATE FUNCTION lock_memory(wanted text, least_role role DEFAULT 'reader'::role) RETURNS memories
    LANGUAGE plpgsql
    AS $$
declare
    memory memories;
    scope text;
begin
    select * into memory from memories
    where id = wanted and scope_id in (select scope_id from current_roles()) and not erased
    for no key update;
    scope := (select name from scopes where id = memory.scope_id);
    if not found then
        perform refuse(404, 'There is no such proposal, or you may not see it.');
    elsif least_role = 'contributor' then
        perform scope_to_contribute_to(scope);
    elsif least_role = 'approver' and not holds(current_person(), memory.scope_id, 'approver') then
        perform refuse(403, format('Only an approver of %s may decide this.', scope));
    end if;
    return memory;
end $$;

CREATE FUNCTION mark_evidence(wanted text, side text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    memory memories := lock_memory((select memory_id from evidence where id = wanted), 'approver');
    channel text := deciding_via();
begin
    update evidence set mark = side, marked_by = current_person() where id = wanted;
    update memories set challenged = true where id = memory.id and side = 'opposing';
    perform audit('evidence.' || side, jsonb_build_object('id', wanted, 'via', channel));
end $$;
GRANT ALL ON FUNCTION mark_evidence(wanted text, side text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION mark_evidence(wanted text, side text) TO scrubjay_operator;

-- At most daily, and never waiting: a question must not queue behind a decision.
CREATE FUNCTION mark_used(cited text[]) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 UPDATE memories SET used_at = clock()
   WHERE (memories.id IN ( SELECT memories_1.id
            FROM memories memories_1
           WHERE ((memories_1.id = ANY (mark_used.cited)) AND (memories_1.scope_id IN ( SELECT readable_scopes() AS readable_scopes)) AND ((memories_1.used_at > (clock() - '1 day'::interval)) IS NOT TRUE))
          FOR NO KEY UPDATE OF memories_1 SKIP LOCKED));
END;
GRANT ALL ON FUNCTION mark_used(cited text[]) TO scrubjay_api;
GRANT ALL ON FUNCTION mark_used(cited text[]) TO scrubjay_gateway;
GRANT ALL ON FUNCTION mark_used(cited text[]) TO scrubjay_operator;

CREATE FUNCTION may_decide(person bigint, version bigint) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM (versions JOIN scopes ON ((scopes.id = versions.scope_id))) WHERE ((versions.id = may_decide.version) AND holds(may_decide.person, versions.scope_id, 'approver'::role) AND (NOT (scopes.second_person AND (EXISTS (SELECT FROM people p WHERE ((p.id = versions.author_id) AND ((may_decide.person = p.id) OR (may_decide.person = p.merged_into))))))))));

-- A card that has arrived stays up to date for as long as its person may read what it is about.
CREATE FUNCTION may_receive(d deliveries) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
begin
    if d.blocker_id is not null then
        return d.status = 'sent'
               or (select may_act(b, d.person_id) from blockers as b where id = d.blocker_id);
    elsif d.errand_id is not null then
        return (select case when scope_id is not null then holds(d.person_id, scope_id, 'reader')
                            else personal or d.person_id in (select person_id from admins) end
                from errands where id = d.errand_id);
    elsif d.status = 'sent' then
        return holds(d.person_id, (select scope_id from versions where id = d.version_id), 'reader');
    end if;
    return may_decide(d.person_id, d.version_id);
end $$;

CREATE FUNCTION may_revise(memory memories) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((((memory).agent_id = current_agent()) OR ((memory).person_id = current_person()) OR holds(current_person(), (memory).scope_id, 'approver'::role)) IS TRUE);

CREATE FUNCTION my_open_errands() RETURNS SETOF jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT errand_json(e.*) AS errand_json
    FROM errands e
   WHERE ((e.outcome IS NULL) AND (e.kind = ANY (ARRAY['wrong'::text, 'question'::text, 'still_true'::text, 'retire'::text, 'evidence'::text, 'draft'::text])) AND (e.id IN ( SELECT d.errand_id
            FROM deliveries d
           WHERE ((d.person_id = current_person()) AND (d.errand_id IS NOT NULL) AND may_receive(d.*)))))
   ORDER BY e.created_at
  LIMIT 100;
END;
GRANT ALL ON FUNCTION my_open_errands() TO scrubjay_gateway;

-- What waits for this person's decision, oldest first.
CREATE FUNCTION my_queue() RETURNS SETOF proposals
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT proposals.id,
     proposals.version_id,
     proposals.number,
     proposals.scope_id,
     proposals.scope,
     proposals.kind,
     proposals.text,
     proposals.reason,
     proposals.excerpt,
     proposals.valid_until,
     proposals.outside,
     proposals.url,
     proposals.proposed_by,
     proposals.proposed_at,
     proposals.anchor_path,
     proposals.anchor_blob,
     proposals.sha256,
     proposals.replaces,
     proposals.status,
     proposals.decided_by,
     proposals.decided_at,
     proposals.rejected_because,
     proposals.later_outcome,
     proposals.later_decided_by,
     proposals.verified_by,
     proposals.verified_at,
     proposals.verified_how,
     proposals.ended_as,
     proposals.ended_at,
     proposals.expired,
     proposals.pinned,
     proposals.weight,
     proposals.used_at,
     proposals.challenged,
     proposals.erased
    FROM proposals
   WHERE ((proposals.status = 'pending'::text) AND (NOT proposals.expired) AND (proposals.scope_id IN ( SELECT current_roles.scope_id
            FROM current_roles() current_roles(scope_id, role))) AND may_decide(current_person(), proposals.version_id))
   ORDER BY proposals.version_id;
END;
GRANT ALL ON FUNCTION my_queue() TO scrubjay_gateway;
GRANT ALL ON FUNCTION my_queue() TO scrubjay_operator;

-- Whether the person has, or is now owed, a card of this round. A route that failed rests for an
-- hour. Past five proposals in ten minutes, the rest go into a digest.
CREATE FUNCTION offer_card(version bigint, errand text, person bigint, in_round integer) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
declare
    recent integer;
begin
    if exists (select from deliveries
               where (version_id = version or errand_id = errand) and person_id = person
                 and status in ('pending', 'sent') and round >= in_round) then
        return true;
    end if;
    select count(*) into recent from (
        select from deliveries
        where person_id = person and version_id is not null and version is not null
          and status <> 'skipped' and created_at > clock() - interval '10 minutes' limit 5) as few;
    insert into deliveries (version_id, errand_id, round, person_id, route, address, with_content,
                            digest, due_at)
    select version, errand, in_round, person, route, address, with_content, recent = 5,
           clock() + case recent when 5 then interval '1 minute' else '0' end
    from routes as r
    where person_id = person and not exists (
        select from deliveries as d
        where (version_id = version or errand_id = errand)
          and (d.route, d.address) = (r.route, r.address)
          and d.status = 'failed' and d.created_at > clock() - interval '1 hour')
    order by preference limit 1;
    return found;
end $$;

-- False if it is not owed to a place, or could not be said there.
CREATE FUNCTION offer_in_place(e errands) RETURNS boolean
    LANGUAGE plpgsql
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    place jsonb := e.facts -> 'place';
begin
    if e.kind not in ('reply', 'outcome') or place ->> 'channel' is null then
        return false;
    elsif exists (select from deliveries where errand_id = e.id) then
        return exists (select from deliveries where errand_id = e.id and status in ('pending', 'sent'));
    elsif (place -> 'direct')::boolean then
        insert into deliveries (errand_id, person_id, route, address, channel, thread, due_at)
        select e.id, e.to_id, route, address, place ->> 'channel', place ->> 'thread', clock()
        from routes where person_id = e.to_id and route = place ->> 'platform'
        order by preference limit 1;
    else
        insert into deliveries (errand_id, route, address, thread, due_at)
        values (e.id, place ->> 'platform', place ->> 'channel', place ->> 'thread', clock());
    end if;
    return found;
end $$;

CREATE FUNCTION owe_reply(person bigint, scope bigint, asked jsonb, words text, memory text) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT add_errand(jsonb_build_object('kind', 'reply', 'personal', true, 'to_id', person, 'scope_id', scope, 'memory_ids', array_remove(ARRAY[memory], NULL::text), 'facts', jsonb_build_object('question', (asked -> 'text'::text), 'text', words, 'place', (asked -> 'place'::text)))) AS add_errand;
END;

CREATE FUNCTION owner_of(memory memories) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN COALESCE((memory).person_id, (SELECT agents.owner_id FROM agents WHERE (agents.id = (owner_of.memory).agent_id)));

CREATE FUNCTION plain_words(words text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN btrim(regexp_replace(lower(NORMALIZE(words, NFC)), '\s+'::text, ' '::text, 'g'::text), ' .!'::text);

CREATE FUNCTION propose(scope_name text, given jsonb) RETURNS SETOF proposals
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    version bigint := add_memory(scope_to_contribute_to(scope_name), given);
begin
    return query select * from proposals where version_id = version;
end $$;
GRANT ALL ON FUNCTION propose(scope_name text, given jsonb) TO scrubjay_api;
GRANT ALL ON FUNCTION propose(scope_name text, given jsonb) TO scrubjay_gateway;
GRANT ALL ON FUNCTION propose(scope_name text, given jsonb) TO scrubjay_operator;

-- A change to approved memory by someone who may not revise it is a proposal to replace it.
-- One that has expired is proposed for as long again.
CREATE FUNCTION renew(wanted text, shown text, given jsonb) RETURNS SETOF proposals
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    memory memories := lock_memory(wanted, 'contributor');
    held proposals := standing_version(wanted, shown);
    whole jsonb := jsonb_build_object(
        'text', held.text, 'kind', held.kind, 'excerpt', held.excerpt, 'url', held.url,
        'outside', held.outside, 'valid_until', held.valid_until,
        'anchor_path', held.anchor_path, 'anchor_blob', held.anchor_blob,
        'replaces', array[held.version_id]) || given;
    own boolean := may_revise(memory) or owner_of(memory) = current_person();
    version bigint;
begin
    if own and exists (select from proposals where id = wanted and status = 'pending'
                                               and not expired and proposed_by <> current_name()) then
        perform refuse(409, 'Another change to this is waiting for a decision, so nothing was done.');
    elsif held.expired and not given ? 'valid_until' then
        whole := whole || jsonb_build_object(
            'valid_until', clock() + (held.valid_until - held.decided_at));
    end if;
    version := case when own then add_version(memory, whole)
                    else add_memory(memory.scope_id, whole) end;
    return query select * from proposals where version_id = version;
end $$;
GRANT ALL ON FUNCTION renew(wanted text, shown text, given jsonb) TO scrubjay_gateway;
GRANT ALL ON FUNCTION renew(wanted text, shown text, given jsonb) TO scrubjay_operator;

-- What supported the old words may oppose the new ones, so each piece is judged again.
CREATE FUNCTION reopen_evidence(memory memories) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 WITH closed AS (
          UPDATE errands SET outcome = 'Outdated by a new wording'::text
           WHERE ((errands.kind = 'evidence'::text) AND (errands.outcome IS NULL) AND ((reopen_evidence.memory).id = ANY (errands.memory_ids)))
           RETURNING errands.id
         )
  SELECT withdraw(NULL::bigint, closed.id) AS withdraw
    FROM closed;
 UPDATE memories SET challenged = false
   WHERE (memories.id = (reopen_evidence.memory).id);
 UPDATE evidence SET mark = NULL::text, marked_by = NULL::bigint
   WHERE (evidence.memory_id = (reopen_evidence.memory).id);
 SELECT ask_about(e.*) AS ask_about
    FROM evidence e
   WHERE (e.memory_id = (reopen_evidence.memory).id);
END;

-- Returns the lesson's new weight. At 0 its approvers are asked; it is never retired unasked.
CREATE FUNCTION report_on_lesson(wanted text, helped boolean) RETURNS integer
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    memory memories := lock_memory(wanted);
begin
    if (standing_version(wanted)).kind <> 'lesson' then
        perform refuse(409, 'Only a lesson has a weight.');
    end if;
    update memories set weight = least(10, greatest(0, weight + case when helped then 1 else -1 end))
    where id = wanted returning * into memory;
    if memory.weight = 0 then
        perform add_errand(jsonb_build_object(
            'kind', 'retire', 'key', wanted, 'scope_id', memory.scope_id,
            'memory_ids', array[wanted]));
    end if;
    return memory.weight;
end $$;
GRANT ALL ON FUNCTION report_on_lesson(wanted text, helped boolean) TO scrubjay_api;
GRANT ALL ON FUNCTION report_on_lesson(wanted text, helped boolean) TO scrubjay_gateway;
GRANT ALL ON FUNCTION report_on_lesson(wanted text, helped boolean) TO scrubjay_operator;

-- Tells the admins, and the author, once a week at most. It shows nothing of the proposal.
CREATE FUNCTION report_undecidable(version bigint, scope scopes) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    perform add_errand(jsonb_build_object(
        'kind', 'undecidable', 'key', notice, 'to_id', person, 'personal', true,
        'facts', jsonb_build_object('scope', scope.name)))
    from (select person_id from admins
          union select author_id from versions where id = version) as told (person),
         concat_ws(' ', scope.id, person, to_char(clock(), 'IYYY-IW')) as notice
    where scope.kind <> 'private' and person is not null
      and not exists (select from errands where kind = 'undecidable' and key = notice);
end $$;

-- A channel is shown hints from the proposal's own scope only, a person from what they may read.
CREATE FUNCTION review_in(d deliveries) RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN jsonb_build_object('proposal', (SELECT to_jsonb(p.*) AS to_jsonb FROM proposals p WHERE (p.version_id = (review_in.d).version_id)), 'changed_to', (SELECT to_jsonb(later.*) AS to_jsonb FROM (versions v JOIN proposals later ON ((later.id = v.memory_id))) WHERE ((v.id = (review_in.d).version_id) AND (later.number > v.number) AND (later.decided_at IS NOT NULL)) ORDER BY later.number LIMIT 1), 'hints', ARRAY(SELECT jsonb_build_object('relation', hints.relation, 'other', to_jsonb(other.*)) AS jsonb_build_object FROM (hints JOIN in_use other ON ((other.version_id = hints.other_id))) WHERE ((hints.version_id = (review_in.d).version_id) AND ((other.scope_id = hints.scope_id) OR holds((review_in.d).person_id, other.scope_id, 'reader'::role))) ORDER BY hints.relation, hints.other_id LIMIT 3), 'official_hints', ARRAY(SELECT jsonb_build_object('text', c.text, 'source', c.source, 'url', c.url) AS jsonb_build_object FROM (((official_hints h JOIN versions v ON ((v.id = h.version_id))) JOIN passages p ON ((p.id = h.passage_id))) JOIN cited_passages c ON ((c.id = h.passage_id))) WHERE ((v.id = (review_in.d).version_id) AND c.official AND ((p.scope_id = v.scope_id) OR holds((review_in.d).person_id, p.scope_id, 'reader'::role))) ORDER BY p.id), 'proposals', (SELECT count(*) AS count FROM deliveries WHERE (((deliveries.id = (review_in.d).id) OR (deliveries.carried_by = (review_in.d).id)) AND (deliveries.version_id IS NOT NULL))), 'errand', (SELECT errand_json(e.*) AS errand_json FROM errands e WHERE (e.id = (review_in.d).errand_id)));

-- With `shown`, only if that is still the latest version's hash; otherwise it returns no row.
CREATE FUNCTION revise(wanted text, given jsonb, shown text) RETURNS SETOF proposals
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    memory memories := lock_memory(wanted, 'contributor');
    latest proposals;
    version bigint;
begin
    if not may_revise(memory) then
        perform refuse(403, 'Only its proposer or an approver may revise a proposal.');
    end if;
    select * into latest from proposals where id = wanted order by number desc limit 1;
    if latest.sha256 <> shown then
        return;
    end if;
    -- An agent that sends the same thing again, or something already rejected, gets no new card.
    select max(version_id) into version from proposals as p
    where id = wanted and current_agent() is not null and (
        status = 'rejected' and plain_words(text) = plain_words(given ->> 'text')
        or status = 'pending' and jsonb_populate_record(p, given - 'replaces') is not distinct from p);
    if version is null then
        version := add_version(memory, given);
    end if;
    return query select * from proposals where version_id = version;
end $$;
GRANT ALL ON FUNCTION revise(wanted text, given jsonb, shown text) TO scrubjay_api;
GRANT ALL ON FUNCTION revise(wanted text, given jsonb, shown text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION revise(wanted text, given jsonb, shown text) TO scrubjay_operator;

-- A question or a report of a wrong answer is chased after a day, and passed on after three.
CREATE FUNCTION route_errand(wanted text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    e errands;
    reached boolean;
    age interval;
    in_round integer;
    passed_on boolean;
begin
    select * into e from errands where id = wanted and outcome is null;
    if not found then
        return;
    end if;
    age := case when e.kind in ('question', 'wrong') then clock() - e.created_at else '0' end;
    passed_on := age >= '3 days';
    in_round := (age >= '1 day')::integer + passed_on::integer;
    if e.to_id is not null and (e.scope_id is null or holds(e.to_id, e.scope_id, 'reader'))
       and (e.personal or not (select is_away(people) from people where id = e.to_id)) then
        reached := offer_in_place(e);
        if not reached then
            reached := offer_card(null, e.id, e.to_id, in_round);
        end if;
    end if;
    if (reached is not true or passed_on) and not e.personal then
        select bool_or(offer_card(null, e.id, person_id, in_round)) into reached
        from approvers_of(e.scope_id) where not as_admin;
    end if;
    if (reached is not true or passed_on) and not e.personal then
        perform offer_card(null, e.id, person_id, in_round) from admins
        where e.scope_id is null or holds(person_id, e.scope_id, 'reader');
    end if;
    perform tell_outcome(
        e.from_id, e.scope_id,
        jsonb_build_object('how', how, 'place', e.facts -> 'place',
                           'question', e.facts -> case e.kind when 'wrong' then 'question' else 'text' end),
        jsonb_build_object('key', how || ' ' || e.id))
    from (select case when age >= '7 days' then 'unanswered' else 'passed on' end) as stage (how)
    where passed_on;
end $$;

-- The review channel, else the approvers, else the admins. After a day the approvers are
-- reminded, and after three the admins get it too. Running it again is harmless.
CREATE FUNCTION route_proposal(version bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    scope scopes;
    approvers bigint[];
    as_admins bigint[];
    days numeric;
    in_round integer;
    in_channel text;
    reached boolean;
begin
    perform from memories where id = (select memory_id from versions where id = version)
    for no key update;
    select scopes.* into scope from proposals join scopes on scopes.id = scope_id
    where version_id = version and status = 'pending' and not expired;
    if not found then
        return;
    end if;
    select array_agg(person_id) filter (where not as_admin), array_agg(person_id) filter (where as_admin)
    into approvers, as_admins from approvers_of(scope.id)
    where not scope.second_person or may_decide(person_id, version);
    if approvers is null and as_admins is null then
        perform report_undecidable(version, scope);
        return;
    end if;
    -- Nobody is chased about what they merely said in passing.
    days := (select case when overheard then 0 else extract(epoch from clock() - proposed_at) / 86400 end
             from versions as v join memories as m on m.id = memory_id where v.id = version);
    in_round := case when days < 1 then 0 else 1 + floor(days / 7) end;

    select status into in_channel from deliveries where version_id = version and person_id is null;
    if in_round = 0 and in_channel in ('pending', 'sent') then
        return;
    elsif in_round = 0 and in_channel is null and scope.review_channel is not null then
        insert into deliveries (version_id, route, address, due_at)
        values (version, scope.review_platform, scope.review_channel, clock());
        return;
    end if;

    select bool_or(offer_card(version, null, person, in_round)) into reached
    from unnest(approvers) as person;
    if reached is not true or days >= 3 then
        perform offer_card(version, null, person, in_round) from unnest(as_admins) as person;
    end if;
end $$;

CREATE FUNCTION scope_to_contribute_to(scope_name text) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
declare
    scope bigint := (
        select id from current_roles() join scopes on id = scope_id
        where name = scope_name and role >= 'contributor');
begin
    if scope is null then
        perform refuse(403, format(
            'The scope "%s" does not exist, or you may not contribute to it.', scope_name));
    end if;
    return scope;
end $$;

-- Returns how many documents the source holds.
CREATE FUNCTION set_official(scope_name text, folder text, official boolean) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    scope bigint := (select id from scopes
                     where name = scope_name and holds(current_person(), id, 'approver'));
    held bigint := (select count(*) from records
                    where scope_id = scope and starts_with(source || '/', folder || '/'));
begin
    if scope is null then
        perform refuse(403, format(
            'The scope "%s" does not exist, or you are not its approver.', scope_name));
    elsif official and held = 0 then
        perform refuse(404, format('Nothing in %s comes from "%s".', scope_name, folder));
    end if;
    delete from official_sources where (scope_id, source) = (scope, folder);
    insert into official_sources select scope, folder where official;
    perform audit('source.official', jsonb_build_object(
        'scope_id', scope, 'official', official, 'via', deciding_via()));
    return held;
end $$;
GRANT ALL ON FUNCTION set_official(scope_name text, folder text, official boolean) TO scrubjay_gateway;
GRANT ALL ON FUNCTION set_official(scope_name text, folder text, official boolean) TO scrubjay_operator;

-- The approved version that has not been ended, expired or not. `shown` must begin its hash.
CREATE FUNCTION standing_version(wanted text, shown text DEFAULT ''::text) RETURNS proposals
    LANGUAGE plpgsql STABLE
    AS $$
declare
    held proposals;
begin
    select * into held from proposals where id = wanted and status = 'approved' and ended_at is null;
    if not found then
        perform refuse(409, 'This is not approved memory, or is no longer in use.');
    elsif not starts_with(held.sha256, shown) then
        perform refuse(409, 'This memory has changed since that message. Nothing was done.');
    end if;
    return held;
end $$;

CREATE FUNCTION stone(kind text, words text) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN sha256(convert_to(((kind || ':'::text) || plain_words(words)), 'utf8'::name));

-- What now stands in the place of these versions: themselves, or what has replaced them.
CREATE FUNCTION successors(of_versions bigint[]) RETURNS bigint[]
    LANGUAGE sql STABLE
    RETURN ARRAY(WITH RECURSIVE line(id) AS (SELECT unnest(successors.of_versions) AS unnest UNION SELECT v.id FROM ((line line_1 JOIN versions v ON ((line_1.id = ANY (v.replaces)))) JOIN decisions ON (((decisions.version_id = v.id) AND (decisions.outcome = 'approved'::text))))) SELECT line.id FROM line WHERE (NOT (EXISTS (SELECT FROM endings WHERE (endings.version_id = line.id)))));

CREATE FUNCTION tell_of_ending(version bigint, how text, because text) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 WITH told AS (
          DELETE FROM awaited_decisions a
            USING versions v
           WHERE ((v.id = tell_of_ending.version) AND (v.memory_id = a.memory_id))
           RETURNING a.person_id,
             a.place,
             v.memory_id,
             v.scope_id,
             v.text
         )
  SELECT tell_outcome(told.person_id, told.scope_id, jsonb_build_object('how', tell_of_ending.how, 'text', told.text, 'reason', tell_of_ending.because, 'place', told.place), jsonb_build_object('memory_ids', ARRAY[told.memory_id])) AS tell_outcome
    FROM told;
END;

CREATE FUNCTION tell_of_lapses() RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT tell_of_ending(proposals.version_id, 'expired'::text, NULL::text) AS tell_of_ending
    FROM proposals
   WHERE ((proposals.id = ANY (ARRAY( SELECT awaited_decisions.memory_id
            FROM awaited_decisions))) AND (proposals.status = 'pending'::text) AND proposals.expired AND (NOT proposals.erased));
END;
GRANT ALL ON FUNCTION tell_of_lapses() TO scrubjay_worker;

CREATE FUNCTION tell_outcome(person bigint, scope bigint, facts jsonb, more jsonb DEFAULT '{}'::jsonb) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT add_errand((tell_outcome.more || jsonb_build_object('kind', 'outcome', 'personal', true, 'to_id', COALESCE(people.merged_into, people.id), 'scope_id', tell_outcome.scope, 'facts', tell_outcome.facts))) AS add_errand
    FROM people
   WHERE ((people.id = tell_outcome.person) AND (COALESCE(people.merged_into, people.id) IS DISTINCT FROM current_person()));
END;

CREATE FUNCTION withdraw_proposal(wanted text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    memory memories := lock_memory(wanted);
    latest proposals := (select p from proposals as p where id = wanted order by number desc limit 1);
begin
    if latest.status <> 'pending' or latest.number > 1
       or memory.person_id is distinct from current_person() then
        perform refuse(409, 'That has been decided or changed since, so it cannot be taken back.');
    end if;
    insert into decisions (version_id, scope_id, sha256, outcome, person_id, decided_by, via, reason)
    values (latest.version_id, latest.scope_id, latest.sha256, 'rejected', current_person(),
            current_name(), 'withdrawal', 'Taken back by its proposer');
    perform withdraw(latest.version_id, null);
    perform audit('proposal.withdrawn', jsonb_build_object('id', wanted));
end $$;
GRANT ALL ON FUNCTION withdraw_proposal(wanted text) TO scrubjay_gateway;


-- =================================================================================================
-- Search
-- =================================================================================================

-- The quotable pieces of records and of approved memories.
CREATE TABLE passages (
    id bigint NOT NULL,
    scope_id bigint NOT NULL,
    record_id bigint,
    version_id bigint,
    start integer NOT NULL,
    text text NOT NULL,
    line integer NOT NULL,
    place jsonb,
    heading text NOT NULL,
    speaker text,
    context text NOT NULL,
    length integer NOT NULL,
    embedded_by text DEFAULT ''::text NOT NULL,
    embed_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    embed_failures integer DEFAULT 0 NOT NULL,
    edition integer DEFAULT 1 NOT NULL,
    CONSTRAINT passages_check CHECK ((num_nonnulls(record_id, version_id) = 1))
);
ALTER TABLE passages ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME passages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY passages
    ADD CONSTRAINT passages_pkey PRIMARY KEY (id);
CREATE INDEX passages_embedded_by_idx ON passages USING btree (embedded_by);
CREATE INDEX passages_id_idx ON passages USING btree (id) WHERE (embed_failures > 0);
CREATE INDEX passages_outdated ON passages USING btree (id) WHERE (edition < 2);
CREATE INDEX passages_record_id_idx ON passages USING btree (record_id);
CREATE INDEX passages_version_id_idx ON passages USING btree (version_id) WHERE (version_id IS NOT NULL);
CREATE TRIGGER added AFTER INSERT ON passages REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION count_passages();
CREATE TRIGGER removed AFTER DELETE ON passages REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION count_passages();
ALTER TABLE ONLY passages
    ADD CONSTRAINT passages_record_id_fkey FOREIGN KEY (record_id) REFERENCES records(id) ON DELETE CASCADE;
ALTER TABLE ONLY passages
    ADD CONSTRAINT passages_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE ONLY passages
    ADD CONSTRAINT passages_version_id_fkey FOREIGN KEY (version_id) REFERENCES versions(id);
ALTER TABLE passages ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON passages FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT ON TABLE passages TO scrubjay_api;
GRANT SELECT ON TABLE passages TO scrubjay_gateway;
GRANT SELECT ON TABLE passages TO scrubjay_operator;

-- Which passages hold which search terms.
CREATE TABLE postings (
    term text NOT NULL COLLATE pg_catalog."C",
    passage_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    count integer NOT NULL,
    length integer NOT NULL
);
ALTER TABLE ONLY postings
    ADD CONSTRAINT postings_pkey PRIMARY KEY (term, scope_id, passage_id) INCLUDE (count, length);
CREATE INDEX postings_passage_id_idx ON postings USING btree (passage_id);
ALTER TABLE ONLY postings
    ADD CONSTRAINT postings_passage_id_fkey FOREIGN KEY (passage_id) REFERENCES passages(id) ON DELETE CASCADE;
ALTER TABLE postings ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON postings FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT ON TABLE postings TO scrubjay_api;
GRANT SELECT ON TABLE postings TO scrubjay_gateway;
GRANT SELECT ON TABLE postings TO scrubjay_operator;

-- Each passage's vector.
CREATE TABLE embeddings (
    passage_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    model text NOT NULL,
    vector halfvec NOT NULL
);
ALTER TABLE ONLY embeddings ALTER COLUMN vector SET STORAGE MAIN;
ALTER TABLE ONLY embeddings
    ADD CONSTRAINT embeddings_pkey PRIMARY KEY (passage_id);
CREATE INDEX embeddings_scope_id_idx ON embeddings USING btree (scope_id);
ALTER TABLE ONLY embeddings
    ADD CONSTRAINT embeddings_passage_id_fkey FOREIGN KEY (passage_id) REFERENCES passages(id) ON DELETE CASCADE;
ALTER TABLE embeddings ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON embeddings FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT ON TABLE embeddings TO scrubjay_api;
GRANT SELECT ON TABLE embeddings TO scrubjay_gateway;
GRANT SELECT ON TABLE embeddings TO scrubjay_operator;

-- Counts of passages and terms, for ranking by keyword.
CREATE TABLE scope_sizes (
    scope_id bigint NOT NULL,
    passages bigint NOT NULL,
    terms bigint NOT NULL,
    id bigint NOT NULL
);
ALTER TABLE scope_sizes ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME scope_sizes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY scope_sizes
    ADD CONSTRAINT scope_sizes_pkey PRIMARY KEY (id);
CREATE INDEX scope_sizes_scope_id_idx ON scope_sizes USING btree (scope_id);
ALTER TABLE ONLY scope_sizes
    ADD CONSTRAINT scope_sizes_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
CREATE POLICY readable ON scope_sizes FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
ALTER TABLE scope_sizes ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON TABLE scope_sizes TO scrubjay_api;
GRANT SELECT ON TABLE scope_sizes TO scrubjay_gateway;
GRANT SELECT ON TABLE scope_sizes TO scrubjay_operator;

-- What may be cited. With the setting `expired` it is the opposite: memories that have run out.
CREATE VIEW cited_passages WITH (security_invoker='true') AS
 SELECT p.id,
    p.record_id,
    v.memory_id,
    p.start,
    p.text,
    p.line,
    p.heading,
    p.speaker,
    p.context,
    p.place,
    COALESCE(r.title, ''::text) AS title,
    COALESCE(r.source, 'memory'::text) AS source,
    COALESCE(r.url, v.url) AS url,
    COALESCE(p.speaker, r.author, v.proposed_by) AS author,
    COALESCE(r.dated_at, r.imported_at, d.decided_at) AS date,
    ((r.id IS NOT NULL) AND (r.dated_at IS NULL)) AS date_is_import,
    scopes.name AS scope,
    COALESCE(r.kind, v.kind) AS kind,
        CASE
            WHEN (checked.version_id IS NOT NULL) THEN 'verified'::text
            WHEN ((d.outcome = 'approved'::text) OR (r.approved_sha256 = r.sha256)) THEN 'approved'::text
            ELSE 'unreviewed'::text
        END AS standing,
    COALESCE(r.outside, v.outside) AS outside,
    v.valid_until,
    (EXISTS ( SELECT
           FROM official_sources o
          WHERE ((o.scope_id = p.scope_id) AND starts_with((r.source || '/'::text), (o.source || '/'::text))))) AS official
   FROM (((((passages p
     JOIN scopes ON ((scopes.id = p.scope_id)))
     LEFT JOIN records r ON ((r.id = p.record_id)))
     LEFT JOIN versions v ON ((v.id = p.version_id)))
     LEFT JOIN decisions d ON ((d.version_id = p.version_id)))
     LEFT JOIN verifications checked ON ((checked.version_id = p.version_id)))
  WHERE ((COALESCE((v.valid_until <= clock()), false) = (setting('expired'::text) IS NOT NULL)) AND (NOT (EXISTS ( SELECT
           FROM outdated_quotes o
          WHERE ((o.scope_id = p.scope_id) AND (o.origin_md5 = md5(r.origin)) AND (o.text_md5 = md5(p.text)))))));
GRANT SELECT ON TABLE cited_passages TO scrubjay_api;
GRANT SELECT ON TABLE cited_passages TO scrubjay_gateway;
GRANT SELECT ON TABLE cited_passages TO scrubjay_operator;

-- Callers give offsets, never text, so a passage cannot differ from what was stored or approved.
CREATE FUNCTION add_passages(scope bigint, of_record bigint, of_version bigint, whole text, pieces jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    -- Fixed-width, so that each cut costs its own length rather than a scan from the start.
    points integer[] := array(select ascii(c) from unnest(string_to_array(whole, null)) as c);
begin
    with piece as materialized (
        select nextval('passages_id_seq') as id, p.*,
               (select coalesce(sum(value::integer), 0) from jsonb_each_text(terms)) as length
        from jsonb_to_recordset(pieces) as p (start integer, "end" integer, line integer, place jsonb,
                                              heading text, speaker text, context text, terms jsonb,
                                              edition integer)
    ), added as (
        insert into passages (id, scope_id, record_id, version_id, start, text, line, heading,
                              speaker, context, length, place, edition)
        overriding system value
        select id, scope, of_record, of_version, start,
               (select string_agg(chr(c), '') from unnest(points[start + 1:"end"]) as c),
               line, heading, speaker, context, length, place, coalesce(edition, 1)
        from piece
    )
    insert into postings (term, passage_id, scope_id, count, length)
    select key, id, scope, value::integer, length from piece, jsonb_each_text(terms);
end $$;

CREATE FUNCTION count_passages() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
declare
    sign integer := case tg_op when 'INSERT' then 1 else -1 end;
    delta record;
begin
    for delta in select scope_id, sign * count(*) as passages, sign * sum(length) as terms
                 from changed group by scope_id loop
        update scope_sizes set passages = passages + delta.passages, terms = terms + delta.terms
        where id = (select id from scope_sizes where scope_id = delta.scope_id
                    limit 1 for no key update skip locked);
        if not found then
            insert into scope_sizes values (delta.scope_id, delta.passages, delta.terms);
        end if;
    end loop;
    return null;
end $$;

CREATE FUNCTION failed_embeddings() RETURNS bigint
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT count(*) AS count FROM passages WHERE (passages.embed_failures > 0));
GRANT ALL ON FUNCTION failed_embeddings() TO scrubjay_worker;
GRANT ALL ON FUNCTION failed_embeddings() TO scrubjay_operator;

-- Once: as a blocker, so that it climbs until an admin has seen it. Returns what was said.
CREATE FUNCTION give_upgrade_notice(wanted text, concerns_them boolean) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    said text;
begin
    delete from upgrade_notices where topic = wanted returning summary into said;
    if said is null or not concerns_them then
        return null;
    end if;
    perform report_trouble('upgrade:' || wanted, said);
    return said;
end $$;
GRANT ALL ON FUNCTION give_upgrade_notice(wanted text, concerns_them boolean) TO scrubjay_api;

CREATE FUNCTION lease_unembedded(model text, most integer) RETURNS TABLE(id bigint, context text)
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 UPDATE passages SET embed_at = (clock() + '00:02:00'::interval)
   WHERE (passages.id IN ( SELECT p.id
            FROM passages p
           WHERE (((p.embedded_by < lease_unembedded.model) OR (p.embedded_by > lease_unembedded.model)) AND (p.embed_at <= clock()))
           ORDER BY (p.version_id IS NULL), p.embed_failures, p.id
          LIMIT lease_unembedded.most
          FOR NO KEY UPDATE OF p SKIP LOCKED))
   RETURNING passages.id,
     passages.context;
END;
GRANT ALL ON FUNCTION lease_unembedded(model text, most integer) TO scrubjay_worker;

-- `in_table` names the record of a passage that holds rows of a Markdown table.
CREATE FUNCTION outdated_passages(most integer) RETURNS TABLE(id bigint, heading text, context text, in_table bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT p.id,
     p.heading,
     p.context,
         CASE
             WHEN ((r.kind = 'document'::text) AND (p.line > 0) AND (p.place IS NULL) AND (p.text ~ '(^|\n)\s*\|'::text)) THEN p.record_id
             ELSE NULL::bigint
         END AS "case"
    FROM (passages p
      LEFT JOIN records r ON ((r.id = p.record_id)))
   WHERE (p.edition < 2)
   ORDER BY p.id
  LIMIT outdated_passages.most;
END;
GRANT ALL ON FUNCTION outdated_passages(most integer) TO scrubjay_worker;

CREATE FUNCTION outdated_record(wanted bigint) RETURNS TABLE(title text, text text, sha256 bytea)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT records.title,
     records.text,
     records.sha256
    FROM records
   WHERE ((records.id = outdated_record.wanted) AND (EXISTS ( SELECT
            FROM passages
           WHERE ((passages.record_id = outdated_record.wanted) AND (passages.edition < 2)))));
END;
GRANT ALL ON FUNCTION outdated_record(wanted bigint) TO scrubjay_worker;

CREATE FUNCTION postpone_embedding(ids bigint[]) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 UPDATE passages SET embed_at = (clock() + (LEAST(((5)::double precision * ((2)::double precision ^ (LEAST(passages.embed_failures, 10))::double precision)), (900)::double precision) * '00:00:01'::interval)), embed_failures = (passages.embed_failures + 1)
   WHERE (passages.id = ANY (postpone_embedding.ids));
END;
GRANT ALL ON FUNCTION postpone_embedding(ids bigint[]) TO scrubjay_worker;

-- Does nothing to a record that has changed since it was read, as that has renewed it.
CREATE FUNCTION renew_record(wanted bigint, as_read bytea, pieces jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    perform lock_origin(scope_id, origin) from records where id = wanted;
    perform index_record(wanted, pieces) from outdated_record(wanted) where sha256 = as_read;
end $$;
GRANT ALL ON FUNCTION renew_record(wanted bigint, as_read bytea, pieces jsonb) TO scrubjay_worker;

-- In place, so that a passage keeps its vector, and one that is removed meanwhile stays removed.
CREATE FUNCTION renew_terms(terms_by_passage jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    held bigint[] := array(
        select id from passages
        where id = any(array(select jsonb_object_keys(terms_by_passage)::bigint)) and edition < 2
        for no key update skip locked);
begin
    update passages set edition = 2 where id = any(held);
    delete from postings where passage_id = any(held);
    insert into postings (term, passage_id, scope_id, count, length)
    select key, id, scope_id, value::integer, length
    from passages, jsonb_each_text(terms_by_passage -> id::text) where id = any(held);
end $$;
GRANT ALL ON FUNCTION renew_terms(terms_by_passage jsonb) TO scrubjay_worker;

CREATE FUNCTION store_vectors(model_name text, ids bigint[], vectors text[]) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    index_name text := 'embeddings_' || left(encode(sha256(model_name::bytea), 'hex'), 16);
begin
    if to_regclass(index_name) is null and cardinality(vectors) > 0 then
        -- Two workers would each hold the lock for building it, and wait for the other to write.
        perform pg_advisory_xact_lock(hashtext('vector index'));
        execute format(
            'create index if not exists %I on embeddings
             using hnsw ((vector::halfvec(%s)) halfvec_ip_ops) where model = %L',
            index_name, vector_dims(vectors[1]::halfvec), model_name);
    end if;
    with marked as (
        update passages set embedded_by = model_name, embed_at = '-infinity', embed_failures = 0
        from unnest(ids, vectors) as given (id, vector) where passages.id = given.id
        returning passages.id, scope_id, given.vector
    )
    insert into embeddings select id, scope_id, model_name, vector::halfvec from marked
    on conflict (passage_id) do update set model = excluded.model, vector = excluded.vector;
end $$;
GRANT ALL ON FUNCTION store_vectors(model_name text, ids bigint[], vectors text[]) TO scrubjay_worker;


-- =================================================================================================
-- Chat
-- =================================================================================================

-- The connected Slack workspace and Discord server, and when each was last heard.
CREATE TABLE platforms (
    name text NOT NULL,
    first_connected_at timestamp with time zone DEFAULT now() NOT NULL,
    caught_up_at timestamp with time zone
);
ALTER TABLE ONLY platforms
    ADD CONSTRAINT platforms_pkey PRIMARY KEY (name);
CREATE POLICY managed ON platforms FOR SELECT TO scrubjay_operator USING (managing());
CREATE POLICY own ON platforms TO scrubjay_gateway USING ((name = setting('platform'::text)));
ALTER TABLE platforms ENABLE ROW LEVEL SECURITY;
GRANT SELECT,INSERT ON TABLE platforms TO scrubjay_gateway;
GRANT SELECT ON TABLE platforms TO scrubjay_operator;
GRANT UPDATE(caught_up_at) ON TABLE platforms TO scrubjay_gateway;

-- Events stored before they are acknowledged, with how much of the reply was sent.
CREATE TABLE chat_events (
    platform text NOT NULL,
    id text NOT NULL,
    conversation text,
    event jsonb NOT NULL,
    quick boolean NOT NULL,
    received_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    due_at timestamp with time zone DEFAULT now(),
    attempts integer DEFAULT 0 NOT NULL,
    sent text[] DEFAULT '{}'::text[] NOT NULL,
    stumbles integer DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY chat_events
    ADD CONSTRAINT chat_events_pkey PRIMARY KEY (platform, id);
CREATE INDEX chat_events_platform_conversation_received_at_idx ON chat_events USING btree (platform, conversation, received_at);
CREATE INDEX chat_events_platform_due_at_idx ON chat_events USING btree (platform, due_at) WHERE (due_at IS NOT NULL);
ALTER TABLE chat_events ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON chat_events TO scrubjay_gateway USING ((platform = setting('platform'::text)));
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE chat_events TO scrubjay_gateway;

-- Where the bot was last spoken to, which is where a missed message is likeliest.
CREATE TABLE chat_places (
    platform text NOT NULL,
    channel text NOT NULL,
    direct boolean NOT NULL,
    heard_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY chat_places
    ADD CONSTRAINT chat_places_pkey PRIMARY KEY (platform, channel);
ALTER TABLE chat_places ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON chat_places TO scrubjay_gateway USING ((platform = setting('platform'::text)));
GRANT SELECT,INSERT,UPDATE ON TABLE chat_places TO scrubjay_gateway;

-- How a stored chat message hangs together with others.
CREATE TABLE messages (
    record_id bigint NOT NULL,
    scope_id bigint NOT NULL,
    origin text NOT NULL,
    conversation text NOT NULL,
    parent text,
    said_at timestamp with time zone NOT NULL,
    edited_at timestamp with time zone NOT NULL,
    gist jsonb NOT NULL,
    pieces jsonb NOT NULL,
    account text
);
ALTER TABLE ONLY messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (record_id);
CREATE INDEX messages_conversation_scope_id_said_at_idx ON messages USING btree (conversation, scope_id, said_at);
CREATE UNIQUE INDEX messages_origin_scope_id_idx ON messages USING btree (origin, scope_id);
CREATE INDEX messages_parent_scope_id_idx ON messages USING btree (parent, scope_id) WHERE (parent IS NOT NULL);
CREATE INDEX messages_platform_origin_idx ON messages USING btree (platform_origin(origin));
CREATE TRIGGER gone AFTER DELETE ON messages FOR EACH ROW EXECUTE FUNCTION message_gone();
ALTER TABLE ONLY messages
    ADD CONSTRAINT messages_record_id_fkey FOREIGN KEY (record_id) REFERENCES records(id) ON DELETE CASCADE;
ALTER TABLE messages ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON messages USING (false);

-- Channels whose messages are kept, and how far their history has been read.
CREATE TABLE captures (
    id bigint NOT NULL,
    platform text NOT NULL,
    channel text NOT NULL,
    name text NOT NULL,
    scope_id bigint NOT NULL,
    live boolean DEFAULT true NOT NULL,
    read_at timestamp with time zone,
    whole_at timestamp with time zone,
    wanted boolean DEFAULT true NOT NULL,
    began_at timestamp with time zone,
    since timestamp with time zone,
    cursor text,
    oldest_seen timestamp with time zone,
    failures integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT clock() NOT NULL
);
ALTER TABLE captures ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME captures_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY captures
    ADD CONSTRAINT captures_pkey PRIMARY KEY (id);
ALTER TABLE ONLY captures
    ADD CONSTRAINT captures_platform_channel_key UNIQUE (platform, channel);
ALTER TABLE ONLY captures
    ADD CONSTRAINT captures_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE captures ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON captures TO scrubjay_gateway USING ((platform = setting('platform'::text)));
GRANT SELECT ON TABLE captures TO scrubjay_gateway;
GRANT UPDATE(name) ON TABLE captures TO scrubjay_gateway;
GRANT UPDATE(wanted) ON TABLE captures TO scrubjay_gateway;
GRANT UPDATE(began_at) ON TABLE captures TO scrubjay_gateway;
GRANT UPDATE(since) ON TABLE captures TO scrubjay_gateway;
GRANT UPDATE(cursor) ON TABLE captures TO scrubjay_gateway;
GRANT UPDATE(oldest_seen) ON TABLE captures TO scrubjay_gateway;
GRANT UPDATE(failures) ON TABLE captures TO scrubjay_gateway;
GRANT UPDATE(due_at) ON TABLE captures TO scrubjay_gateway;

-- The messages that a capture has brought in.
CREATE TABLE captured (
    record_id bigint NOT NULL,
    capture_id bigint NOT NULL,
    thread text NOT NULL,
    in_thread boolean NOT NULL,
    seen_at timestamp with time zone
);
ALTER TABLE ONLY captured
    ADD CONSTRAINT captured_pkey PRIMARY KEY (record_id);
CREATE INDEX captured_capture_id_thread_idx ON captured USING btree (capture_id, thread);
ALTER TABLE ONLY captured
    ADD CONSTRAINT captured_capture_id_fkey FOREIGN KEY (capture_id) REFERENCES captures(id) ON DELETE CASCADE;
ALTER TABLE ONLY captured
    ADD CONSTRAINT captured_record_id_fkey FOREIGN KEY (record_id) REFERENCES records(id) ON DELETE CASCADE;
ALTER TABLE captured ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON captured USING (false);

-- Small things that a person is asked to look at, other than proposals and blockers.
CREATE TABLE errands (
    id text DEFAULT new_id() NOT NULL,
    kind text NOT NULL,
    key text DEFAULT new_id() NOT NULL,
    scope_id bigint,
    memory_ids text[] DEFAULT '{}'::text[] NOT NULL,
    record_id bigint,
    from_id bigint,
    to_id bigint,
    personal boolean DEFAULT false NOT NULL,
    facts jsonb DEFAULT '{}'::jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT clock() NOT NULL,
    outcome text,
    closed_by bigint
);
ALTER TABLE ONLY errands
    ADD CONSTRAINT errands_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX errands_kind_key_idx ON errands USING btree (kind, key) WHERE (outcome IS NULL);
CREATE INDEX errands_record_id_idx ON errands USING btree (record_id) WHERE (record_id IS NOT NULL);
ALTER TABLE ONLY errands
    ADD CONSTRAINT errands_closed_by_fkey FOREIGN KEY (closed_by) REFERENCES people(id);
ALTER TABLE ONLY errands
    ADD CONSTRAINT errands_from_id_fkey FOREIGN KEY (from_id) REFERENCES people(id);
ALTER TABLE ONLY errands
    ADD CONSTRAINT errands_record_id_fkey FOREIGN KEY (record_id) REFERENCES records(id) ON DELETE SET NULL;
ALTER TABLE ONLY errands
    ADD CONSTRAINT errands_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE ONLY errands
    ADD CONSTRAINT errands_to_id_fkey FOREIGN KEY (to_id) REFERENCES people(id);
ALTER TABLE errands ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON errands USING (false);

-- What a button or "undo" will need: a question, a text or files awaiting a scope, a former setting.
CREATE TABLE held_texts (
    id text NOT NULL,
    person_id bigint NOT NULL,
    kind text NOT NULL,
    fields jsonb NOT NULL,
    gist text,
    shared_in bigint,
    held_at timestamp with time zone DEFAULT clock() NOT NULL,
    CONSTRAINT held_texts_kind_check CHECK ((kind = ANY (ARRAY['question'::text, 'memory'::text, 'files'::text, 'undo'::text, 'batch'::text, 'search'::text])))
);
ALTER TABLE ONLY held_texts
    ADD CONSTRAINT held_texts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY held_texts
    ADD CONSTRAINT held_texts_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE ONLY held_texts
    ADD CONSTRAINT held_texts_shared_in_fkey FOREIGN KEY (shared_in) REFERENCES scopes(id);
ALTER TABLE held_texts ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON held_texts TO scrubjay_gateway USING ((person_id = ( SELECT current_person() AS current_person)));
CREATE POLICY shared ON held_texts FOR SELECT TO scrubjay_gateway, scrubjay_operator USING ((shared_in IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT,INSERT,DELETE ON TABLE held_texts TO scrubjay_gateway;
GRANT SELECT ON TABLE held_texts TO scrubjay_operator;

-- When each question was asked in chat, and whether it was answered. No words, no asker.
CREATE TABLE asked (
    id text NOT NULL,
    asked_at timestamp with time zone DEFAULT clock() NOT NULL,
    answered boolean NOT NULL
);
ALTER TABLE ONLY asked
    ADD CONSTRAINT asked_pkey PRIMARY KEY (id);
CREATE INDEX asked_asked_at_idx ON asked USING btree (asked_at);
ALTER TABLE asked ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON asked USING (false);

-- What people thought of an answer.
CREATE TABLE thumbs (
    asked_id text NOT NULL,
    person_id bigint NOT NULL,
    up boolean NOT NULL
);
ALTER TABLE ONLY thumbs
    ADD CONSTRAINT thumbs_pkey PRIMARY KEY (asked_id, person_id);
ALTER TABLE ONLY thumbs
    ADD CONSTRAINT thumbs_asked_id_fkey FOREIGN KEY (asked_id) REFERENCES asked(id) ON DELETE CASCADE;
ALTER TABLE ONLY thumbs
    ADD CONSTRAINT thumbs_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
CREATE POLICY nobody ON thumbs USING (false);
ALTER TABLE thumbs ENABLE ROW LEVEL SECURITY;

-- Where something was quoted, to warn of guests and to list what erasure cannot reach.
CREATE TABLE shown_answers (
    platform text NOT NULL,
    channel text NOT NULL,
    to_all boolean NOT NULL,
    scope_id bigint NOT NULL,
    memory_id text,
    record_id bigint
);
ALTER TABLE ONLY shown_answers
    ADD CONSTRAINT shown_answers_platform_channel_to_all_scope_id_memory_id_re_key UNIQUE NULLS NOT DISTINCT (platform, channel, to_all, scope_id, memory_id, record_id);
ALTER TABLE ONLY shown_answers
    ADD CONSTRAINT shown_answers_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
CREATE POLICY own ON shown_answers TO scrubjay_gateway USING ((platform = setting('platform'::text)));
ALTER TABLE shown_answers ENABLE ROW LEVEL SECURITY;
GRANT SELECT,INSERT ON TABLE shown_answers TO scrubjay_gateway;

CREATE FUNCTION account_owner(platform text, account text) RETURNS bigint
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT identities.person_id FROM identities WHERE ((identities.route = account_owner.platform) AND (identities.address = account_owner.account) AND is_chat(identities.route) AND (identities.status <> 'gone'::text)));
GRANT ALL ON FUNCTION account_owner(platform text, account text) TO scrubjay_gateway;

-- What a platform last said of each account that belongs to someone.
CREATE FUNCTION account_statuses(platform text) RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT COALESCE(jsonb_object_agg(identities.address, identities.status), '{}'::jsonb) AS "coalesce" FROM identities WHERE ((identities.route = account_statuses.platform) AND is_chat(identities.route)));
GRANT ALL ON FUNCTION account_statuses(platform text) TO scrubjay_gateway;

CREATE FUNCTION accounts_inside(platform text) RETURNS text[]
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN ARRAY(SELECT identities.address FROM identities WHERE ((identities.route = accounts_inside.platform) AND (identities.status = ANY (ARRAY['member'::text, 'guest'::text]))));
GRANT ALL ON FUNCTION accounts_inside(platform text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION accounts_inside(platform text) TO scrubjay_worker;

-- The recipient is a fact to show, never a route: the card goes to the agent's owner alone.
CREATE FUNCTION add_draft(recipient text, subject text, body text) RETURNS text
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN add_errand(jsonb_build_object('kind', 'draft', 'personal', true, 'key', md5((jsonb_build_array(require_agent(), recipient, subject, body))::text), 'to_id', (SELECT agents.owner_id FROM agents WHERE (agents.id = require_agent())), 'facts', jsonb_build_object('agent', current_name(), 'to', recipient, 'subject', subject, 'text', body)));
GRANT ALL ON FUNCTION add_draft(recipient text, subject text, body text) TO scrubjay_api;

-- Answers a question and those grouped with it. Each asker of the last month hears.
CREATE FUNCTION answer_unanswered(held text, words text, memory text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    question held_texts := (select h from held_texts as h where id = held and kind = 'question');
    same text[] := array(select id from held_texts
                         where (gist, shared_in) = (question.gist, question.shared_in));
begin
    perform require_admin();
    if holds(current_person(), question.shared_in, 'reader') is not true then
        perform refuse(404, 'That has been dealt with already, or I no longer have it.');
    end if;
    perform owe_reply(person_id, shared_in, fields, words, memory) from (
        select distinct on (person_id) * from held_texts
        where id = any(same) and held_at > clock() - interval '30 days' and person_id <> current_person()
        order by person_id, held_at desc) as latest;
    update errands set outcome = 'Answered', closed_by = current_person()
    where kind = 'question' and outcome is null and facts ->> 'held' = any(same);
    perform withdraw(null, id) from errands where kind = 'question' and facts ->> 'held' = any(same);
    delete from held_texts where id = any(same);
end $$;
GRANT ALL ON FUNCTION answer_unanswered(held text, words text, memory text) TO scrubjay_gateway;

-- Those who are away are left out, unless there is nobody else.
CREATE FUNCTION approvers_of(scope bigint) RETURNS TABLE(person_id bigint, as_admin boolean)
    LANGUAGE plpgsql STABLE
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    candidate people;
    with_away boolean;
    anyone boolean := false;
begin
    foreach with_away in array array[false, true] loop
        for candidate in
            with granted as (
                select g.person_id as id from grants as g where scope_id = scope and role = 'approver')
            select * from people where id = any(array(
                select id from granted
                union select stand_in_id from people join granted using (id)
                union select s.person_id from scopes as s where id = scope
                union select id from people where admin))
        loop
            continue when is_away(candidate) and not with_away;
            return query select distinct a.person_id, a.as_admin from access as a
                         where a.person_id = candidate.id and scope_id = scope and role = 'approver';
            anyone := anyone or found;
        end loop;
        exit when anyone;
    end loop;
end $$;

CREATE FUNCTION ask_a_person(held text, scope_name text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    scope bigint := (select id from current_roles() join scopes on id = scope_id
                     where name = scope_name);
    question held_texts;
begin
    select * into question from held_texts
    where id = held and kind = 'question' and scope is not null
      and (person_id = current_person() or shared_in in (select scope_id from current_roles()));
    if not found then
        perform refuse(404, 'Only whoever asked can send that on, for 90 days. Please ask it again.');
    end if;
    update held_texts set shared_in = coalesce(shared_in, scope) where id = held;
    perform add_errand(jsonb_build_object(
        'kind', 'question', 'key', held || ' ' || current_person(), 'scope_id', scope,
        'facts', question.fields || jsonb_build_object('held', held)));
end $$;
GRANT ALL ON FUNCTION ask_a_person(held text, scope_name text) TO scrubjay_gateway;

CREATE FUNCTION bound_scope(platform_name text, channel_id text) RETURNS text
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT scopes.name FROM (bindings JOIN scopes ON ((scopes.id = bindings.scope_id))) WHERE ((bindings.platform = bound_scope.platform_name) AND (bindings.channel = bound_scope.channel_id)));
GRANT ALL ON FUNCTION bound_scope(platform_name text, channel_id text) TO scrubjay_gateway;

-- `pass` is when the pass that read it began, or null for an event.
CREATE FUNCTION capture_message(channel_id text, own_id text, thread_id text, pass timestamp with time zone, given jsonb, pieces jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    held captures := capture_of(channel_id);
begin
    if exists (select from memberships where membership = 'guest'
               and person_id = account_owner(held.platform, given -> 'said' ->> 'account')) then
        given := given || '{"outside": "other"}';
    end if;
    -- An edit made in private must not reach a copy that an export once put in a wider scope.
    delete from records where id in (
        select record_id from messages
        where origin = given ->> 'origin' and scope_id <> held.scope_id
          and edited_at < (given -> 'said' ->> 'edited_at')::timestamptz
          and (select kind from scopes where id = held.scope_id) = 'channel');
    if held.live then
        perform store_message(name, given, pieces) from scopes where id = held.scope_id;
        insert into captured
        select id, held.id, coalesce(thread_id, own_id), coalesce(thread_id <> own_id, false), pass
        from records where scope_id = held.scope_id and origin = given ->> 'origin'
        on conflict (record_id) do update set seen_at = coalesce(pass, captured.seen_at);
    elsif held.id is not null then
        perform store_message(null, given, pieces);
    end if;
end $$;
GRANT ALL ON FUNCTION capture_message(channel_id text, own_id text, thread_id text, pass timestamp with time zone, given jsonb, pieces jsonb) TO scrubjay_gateway;

CREATE FUNCTION capture_of(channel_id text) RETURNS captures
    LANGUAGE sql
    RETURN (SELECT captures.*::captures AS captures FROM captures WHERE ((captures.platform = setting('platform'::text)) AND (captures.channel = capture_of.channel_id)) FOR NO KEY UPDATE OF captures);

-- True if this changed anything.
CREATE FUNCTION capture_went_private(channel_id text) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    held captures := capture_of(channel_id);
begin
    if held.id is null or (select kind from scopes where id = held.scope_id) = 'channel' then
        return false;
    end if;
    perform move_capture(held, members_scope(channel_id));
    return true;
end $$;
GRANT ALL ON FUNCTION capture_went_private(channel_id text) TO scrubjay_gateway;

-- `memory` is the proposal that it led to.
CREATE FUNCTION close_errand(wanted text, how text, memory text DEFAULT NULL::text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    e errands;
    mended proposals := (select p from proposals as p where id = memory order by number desc limit 1);
begin
    perform my_errand(wanted);
    update errands set outcome = how, closed_by = current_person() where id = wanted returning * into e;
    perform withdraw(null, wanted);
    if e.kind <> 'wrong' or mended.scope_id <> e.scope_id then
        return;
    end if;
    perform tell_outcome(
        e.from_id, e.scope_id,
        jsonb_build_object('how', how, 'question', e.facts -> 'question', 'place', e.facts -> 'place',
                           'text', case mended.status when 'approved' then mended.text end),
        jsonb_build_object('memory_ids', array_remove(array[memory], null)));
    insert into awaited_decisions select memory, e.from_id, e.facts -> 'place'
    where mended.status = 'pending' and e.from_id is not null on conflict do nothing;
end $$;
GRANT ALL ON FUNCTION close_errand(wanted text, how text, memory text) TO scrubjay_gateway;

-- An answer that only its asker was shown counts too.
CREATE FUNCTION count_question(key text, was_answered boolean) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 INSERT INTO asked (id, answered)
   VALUES (count_question.key, count_question.was_answered) ON CONFLICT(id) DO UPDATE SET answered = (asked.answered OR count_question.was_answered);
END;
GRANT ALL ON FUNCTION count_question(key text, was_answered boolean) TO scrubjay_gateway;

-- From every scope. An export made before the deletion will not bring it back.
CREATE FUNCTION delete_message(wanted text) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 INSERT INTO tombstones (sha256)
   VALUES (stone('deleted'::text, delete_message.wanted)) ON CONFLICT DO NOTHING;
 SELECT lock_import(messages.scope_id) AS lock_import
    FROM messages
   WHERE (platform_origin(messages.origin) = delete_message.wanted)
   ORDER BY messages.scope_id;
 WITH removed AS (
          DELETE FROM records
           WHERE (records.id IN ( SELECT messages.record_id
                    FROM messages
                   WHERE (platform_origin(messages.origin) = delete_message.wanted)))
           RETURNING 1 AS "?column?"
         )
  SELECT count(*) AS count
    FROM removed;
END;
GRANT ALL ON FUNCTION delete_message(wanted text) TO scrubjay_importer;
GRANT ALL ON FUNCTION delete_message(wanted text) TO scrubjay_gateway;

-- From every scope: an export may have brought the same messages.
CREATE FUNCTION drop_everywhere(dropped bigint[]) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 DELETE FROM records
   WHERE (records.id IN ( SELECT messages.record_id
            FROM messages
           WHERE (platform_origin(messages.origin) IN ( SELECT messages_1.origin
                    FROM messages messages_1
                   WHERE (messages_1.record_id = ANY (drop_everywhere.dropped))))));
END;

-- What a card quotes is read when it is drawn, so that an errand keeps no copy of it.
CREATE FUNCTION errand_extras(e errands) RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN CASE (e).kind WHEN 'wrong'::text THEN jsonb_build_object('quote', (SELECT string_agg(passages.text, '
'::text ORDER BY passages.start) AS string_agg FROM passages WHERE ((passages.record_id = (errand_extras.e).record_id) AND (((errand_extras.e).facts -> 'passages'::text) @> to_jsonb(passages.id))))) WHEN 'report'::text THEN jsonb_build_object('report', (SELECT report_for(admins.person_id, (((errand_extras.e).facts ->> 'until'::text))::timestamp with time zone) AS report_for FROM admins WHERE ((admins.person_id = (errand_extras.e).to_id) AND ((errand_extras.e).outcome IS NULL)))) ELSE '{}'::jsonb END;

-- Drops what the pass must have met, had it still been there. An empty listing drops nothing, and
-- nor does one that ends early, as it does where a platform hides old messages.
CREATE FUNCTION finish_pass(channel_id text, pass timestamp with time zone) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    held captures := capture_of(channel_id);
begin
    if held.began_at is distinct from pass then
        return;
    end if;
    perform drop_everywhere(array(
        with due as materialized (
            select c.* from captured as c join records as r on r.id = record_id
            where capture_id = held.id and held.oldest_seen is not null
              and (seen_at = pass
                   or dated_at >= coalesce(held.since, held.oldest_seen) and imported_at < pass))
        select record_id from due where seen_at is distinct from pass
        -- A reply is met only through its thread, whose first message may lie out of reach.
          and thread in (select thread from due where seen_at = pass or not in_thread)));
    update captures
    set read_at = pass, whole_at = case when since is null then pass else whole_at end,
        began_at = null, failures = 0, due_at = clock()
    where id = held.id;
end $$;
GRANT ALL ON FUNCTION finish_pass(channel_id text, pass timestamp with time zone) TO scrubjay_gateway;

CREATE FUNCTION forget_thread(channel_id text, thread_id text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT drop_everywhere(ARRAY( SELECT captured.record_id
            FROM captured
           WHERE ((captured.capture_id = ( SELECT (capture_of(forget_thread.channel_id)).id AS id)) AND (captured.thread = forget_thread.thread_id) AND captured.in_thread))) AS drop_everywhere;
END;
GRANT ALL ON FUNCTION forget_thread(channel_id text, thread_id text) TO scrubjay_gateway;

CREATE FUNCTION give_thumb(key text, is_up boolean) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 INSERT INTO thumbs (asked_id, person_id, up)  SELECT asked.id,
             person.person,
             give_thumb.is_up AS is_up
            FROM asked,
             current_person() person(person)
           WHERE ((asked.id = give_thumb.key) AND (person.person IS NOT NULL)) ON CONFLICT(asked_id, person_id) DO UPDATE SET up = give_thumb.is_up;
END;
GRANT ALL ON FUNCTION give_thumb(key text, is_up boolean) TO scrubjay_gateway;

CREATE FUNCTION groups_followed(platform_name text) RETURNS TABLE(kind text, address text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT DISTINCT followed_groups.kind,
     followed_groups.address
    FROM followed_groups
   WHERE (followed_groups.platform = groups_followed.platform_name);
END;
GRANT ALL ON FUNCTION groups_followed(platform_name text) TO scrubjay_gateway;

-- The platform's own copy of a message stands for any uploaded one. An upload, which anyone can
-- write, never changes another copy, and gives way to another upload only if they say the same.
CREATE FUNCTION keep_message(scope_name text, given jsonb, pieces jsonb) RETURNS text
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
declare
    said messages := jsonb_populate_record(null::messages, given -> 'said');
    own constant text := platform_origin(given ->> 'origin');
    others bigint[];
    outcome text;
begin
    said.scope_id := scope_to_import_into(scope_name);
    said.origin := given ->> 'origin';
    said.said_at := given ->> 'dated_at';
    said.edited_at := coalesce(said.edited_at, said.said_at);
    said.gist := given -> 'gist';
    said.pieces := pieces;
    perform lock_import(said.scope_id);
    if buried('account', said.account) then
        -- It may have been stored without its account, and so have outlived the erasure.
        delete from records where scope_id = said.scope_id and origin = said.origin;
        return 'deleted';
    elsif buried('deleted', own) or buried('origin', own) or buried('origin', said.origin)
          or buried('text', given ->> 'text') then
        return 'deleted';
    end if;
    select array_agg(record_id) filter (where scope_id = said.scope_id and origin <> said.origin)
    into others from messages where platform_origin(origin) = own;
    if others is not null then
        if said.origin = own then
            delete from records where id = any(others) and approved_sha256 is null;
        elsif exists (select from records
                      where id = any(others) and (origin = own or text = given ->> 'text')) then
            return 'unchanged';
        end if;
    end if;
    if exists (select from messages where origin = said.origin and scope_id = said.scope_id
               and edited_at > said.edited_at) then
        return 'unchanged';
    end if;
    outcome := store_record(scope_name, given, led_pieces(said));
    if outcome = 'unchanged' then
        update messages set edited_at = said.edited_at, account = coalesce(said.account, account)
        where origin = said.origin and scope_id = said.scope_id
          and (edited_at < said.edited_at or account is null and said.account is not null);
        return outcome;
    end if;
    select id into said.record_id from records where scope_id = said.scope_id and origin = said.origin;
    insert into messages select said.* on conflict (record_id) do update
    set edited_at = excluded.edited_at, gist = excluded.gist, pieces = excluded.pieces,
        account = coalesce(excluded.account, messages.account);
    perform lead_followers(said);
    return outcome;
end $$;

-- Once a message has come, changed or gone, those that it may lead are indexed afresh.
CREATE FUNCTION lead_followers(said messages) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    follower messages;
    led jsonb;
begin
    for follower in
        select * from messages where parent = said.origin and scope_id = said.scope_id
        union all
        (select * from messages
         where conversation = said.conversation and scope_id = said.scope_id
           and said_at > said.said_at
         order by said_at limit 2)
    loop
        led := led_pieces(follower);
        perform index_record(id, led) from records
        where id = follower.record_id and cut_sha256 <> sha256(convert_to(led::text, 'utf8'));
    end loop;
end $$;

-- Its pieces, led by its parent and by a question among the two messages before it.
CREATE FUNCTION led_pieces(said messages) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
declare
    opening jsonb;
    question jsonb;
begin
    if not (said.gist ->> 'follows')::boolean then
        return said.pieces;
    end if;
    select gist into opening from messages where origin = said.parent and scope_id = said.scope_id;
    select gist into question from (
        select * from messages
        where conversation = said.conversation and scope_id = said.scope_id
          and said_at < said.said_at
        order by said_at desc limit 2) as before
    where (gist ->> 'asks')::boolean and gist is distinct from opening
      -- Outside a thread, only what comes soon and replies to nothing else may be an answer.
      and case when said.parent is null then said_at > said.said_at - interval '1 hour'
               else said.conversation = said.parent end
    order by said_at desc limit 1;
    if opening is null and question is null then
        return said.pieces;
    end if;
    return (
        select coalesce(jsonb_agg(piece || jsonb_build_object(
            'context', E'\n' || concat_ws(' ', opening ->> 'text', question ->> 'text')
                       || substr(piece ->> 'context', 2),
            'terms', coalesce(opening -> 'terms', '{}') || coalesce(question -> 'terms', '{}')
                     || (piece -> 'terms')) order by place), '[]')
        from jsonb_array_elements(said.pieces) with ordinality as listed (piece, place));
end $$;

CREATE FUNCTION linked_draft(token text) RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT e.facts FROM (deliveries d JOIN errands e ON ((e.id = d.errand_id))) WHERE ((d.link_token = linked_draft.token) AND (e.kind = 'draft'::text) AND (e.outcome IS NULL) AND (e.created_at > (clock() - '7 days'::interval)) AND (EXISTS (SELECT FROM routes r WHERE ((r.person_id = d.person_id) AND (r.route = d.route) AND (r.address = d.address))))));
GRANT ALL ON FUNCTION linked_draft(token text) TO scrubjay_api;

CREATE FUNCTION list_captures() RETURNS TABLE(channel text, name text, scope text, live boolean, filling boolean, messages bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT c.channel,
     c.name,
     scopes.name,
     c.live,
     (c.whole_at IS NULL),
     ( SELECT count(*) AS count
            FROM captured
           WHERE (captured.capture_id = c.id)) AS count
    FROM (captures c
      JOIN scopes ON ((scopes.id = c.scope_id)))
   WHERE ((c.platform = setting('platform'::text)) AND is_admin())
   ORDER BY c.name;
END;
GRANT ALL ON FUNCTION list_captures() TO scrubjay_gateway;

-- Held while one record is stored. A scope's messages, which lead one another, have `lock_import`.
CREATE FUNCTION lock_origin(scope bigint, origin text) RETURNS void
    LANGUAGE sql
    RETURN pg_advisory_xact_lock(hashtext('origin'::text), hashtext((scope || origin)));

-- The scope of a private channel's members, made if need be.
CREATE FUNCTION members_scope(channel_id text) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
    wanted text := 'channel/' || lower(channel_id);
    scope bigint;
begin
    insert into scopes (name) values (wanted) on conflict do nothing;
    scope := (select id from scopes where name = wanted);
    insert into followed_groups (platform, kind, address, scope_id, role)
    values (setting('platform'), 'channel', channel_id, scope, 'contributor') on conflict do nothing;
    return scope;
end $$;

CREATE FUNCTION message_gone() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    perform lead_followers(old);
    return null;
end $$;

-- What it holds is carried over rather than read again: the platform may no longer give it.
CREATE FUNCTION move_capture(held captures, scope bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    scope_name text := (select name from scopes where id = scope);
    old record;
begin
    for old in
        select c.*, m.origin, m.pieces,
               to_jsonb(r) || jsonb_build_object('said', to_jsonb(m), 'gist', m.gist) as given
        from captured as c join messages as m using (record_id) join records as r on r.id = record_id
        where capture_id = held.id and r.scope_id <> scope order by said_at
    loop
        perform keep_message(scope_name, old.given, old.pieces);
        insert into captured select id, held.id, old.thread, old.in_thread from records
        where scope_id = scope and origin = old.origin on conflict do nothing;
    end loop;
    delete from records
    where scope_id <> scope and id in (select record_id from captured where capture_id = held.id);
    update captures set scope_id = scope, wanted = true, whole_at = null, began_at = null,
                        failures = 0, due_at = clock()
    where id = held.id;
end $$;

CREATE FUNCTION my_errand(wanted text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    e errands;
begin
    select * into e from errands where id = wanted and exists (
        select from deliveries as d
        where errand_id = wanted and person_id = current_person() and may_receive(d))
    for no key update;
    if not found then
        perform refuse(404, 'This is not, or is no longer, yours to deal with.');
    elsif e.outcome is not null then
        perform refuse(409, concat('This has been dealt with already', ' by ' || name_of(e.closed_by), '.'));
    end if;
    return errand_json(e);
end $$;
GRANT ALL ON FUNCTION my_errand(wanted text) TO scrubjay_gateway;

CREATE FUNCTION my_report() RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT require_admin() AS require_admin;
 SELECT report_for(current_person(), clock()) AS report_for;
END;
GRANT ALL ON FUNCTION my_report() TO scrubjay_gateway;

CREATE FUNCTION my_scopes(least_role role) RETURNS text[]
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN ARRAY(SELECT scopes.name FROM (current_roles() current_roles(scope_id, role) JOIN scopes ON ((scopes.id = current_roles.scope_id))) WHERE (current_roles.role >= my_scopes.least_role) ORDER BY (scopes.kind = 'private'::text), (scopes.kind <> 'system'::text), scopes.name);
GRANT ALL ON FUNCTION my_scopes(least_role role) TO scrubjay_gateway;
GRANT ALL ON FUNCTION my_scopes(least_role role) TO scrubjay_operator;

-- Records what a platform says of an account, enrolling members and guests.
-- Returns the person, or null for an account that belongs to nobody or is gone.
CREATE FUNCTION observe_account(platform text, account jsonb) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    reported text := account ->> 'status';
    known identities;
    handle text := account ->> 'name';
    suffix integer := 1;
    zone text := account ->> 'time_zone';
begin
    perform pg_advisory_xact_lock(hashtext('enrol'));
    select * into known from identities
    where route = platform and address = account ->> 'id' and is_chat(route);
    if known.id is null then
        if reported not in ('member', 'guest') or not is_chat(platform)
           or buried('account', account ->> 'id') then
            return null;
        end if;
        while exists (select from people where lower(name) = lower(handle)) loop
            suffix := suffix + 1;
            handle := account ->> 'name' || '-' || suffix;
        end loop;
        insert into people (name, enrolled) values (handle, true) returning id into known.person_id;
        insert into identities (person_id, route, address, status)
        values (known.person_id, platform, account ->> 'id', reported);
    else
        -- Someone who was inside and is now outside has left.
        if reported = 'outsider' and known.status in ('member', 'guest', 'gone') then
            reported := 'gone';
        end if;
        update identities set status = reported where id = known.id and status <> reported;
    end if;
    if reported = 'gone' then
        return null;
    end if;

    update people set display_name = account ->> 'display_name'
    where id = known.person_id and display_name is null and account ->> 'display_name' <> '';
    begin
        update people set time_zone = zone
        where id = known.person_id and time_zone is null and zone is not null;
    exception when invalid_parameter_value then
        null;  -- A zone newer than this server's tables must not keep anyone out.
    end;
    if account ->> 'email' <> '' and known.status is distinct from reported and not exists (
        select from identities where person_id = known.person_id and route = 'email'
    ) then
        insert into identities (person_id, route, address)
        values (known.person_id, 'email', account ->> 'email');
    end if;
    return known.person_id;
end $$;
GRANT ALL ON FUNCTION observe_account(platform text, account jsonb) TO scrubjay_gateway;

-- Without the uploader's prefix.
CREATE FUNCTION platform_origin(origin text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN regexp_replace(origin, '^upload:[^/]*/'::text, ''::text);

-- Where the bot was spoken to, or sent someone a card, in the last 90 days. The latest first.
CREATE FUNCTION recent_places() RETURNS TABLE(channel text, direct boolean)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT used.channel,
     bool_or(used.direct) AS bool_or
    FROM ( SELECT chat_places.channel,
             chat_places.direct,
             chat_places.heard_at
            FROM chat_places
           WHERE (chat_places.platform = setting('platform'::text))
         UNION ALL
          SELECT deliveries.channel,
             true,
             deliveries.sent_at
            FROM deliveries
           WHERE ((deliveries.route = setting('platform'::text)) AND (deliveries.person_id IS NOT NULL) AND (deliveries.channel IS NOT NULL))) used
   WHERE (used.heard_at > (now() - '90 days'::interval))
   GROUP BY used.channel
   ORDER BY (max(used.heard_at)) DESC;
END;
GRANT ALL ON FUNCTION recent_places() TO scrubjay_gateway;

CREATE FUNCTION remove_uploads(scope_name text, under text, kept text[], spared text[]) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN remove_records(scope_to_upload_into(scope_name), (upload_prefix() || under), ARRAY(SELECT (upload_prefix() || k.k) FROM unnest(remove_uploads.kept) k(k)), ARRAY(SELECT (upload_prefix() || s.s) FROM unnest(remove_uploads.spared) s(s)));
GRANT ALL ON FUNCTION remove_uploads(scope_name text, under text, kept text[], spared text[]) TO scrubjay_api;
GRANT ALL ON FUNCTION remove_uploads(scope_name text, under text, kept text[], spared text[]) TO scrubjay_gateway;

-- Only questions that were asked in public or sent on to a person, in scopes that the admin reads.
CREATE FUNCTION report_for(admin bigint, until timestamp with time zone) RETURNS jsonb
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 WITH week AS (
          SELECT tstzrange((until - '7 days'::interval), until, '(]'::text) AS span
         ), questions AS (
          SELECT asked.id,
             asked.asked_at,
             asked.answered,
             week.span
            FROM asked,
             week
           WHERE (asked.asked_at <@ week.span)
         ), decided AS (
          SELECT (d.decided_at - v.proposed_at) AS took
            FROM ((decisions d
              JOIN versions v ON ((v.id = d.version_id)))
              JOIN scopes ON ((scopes.id = d.scope_id))),
             week
           WHERE ((d.decided_at <@ week.span) AND (scopes.kind <> ALL (ARRAY['private'::text, 'channel'::text])) AND (d.via <> 'withdrawal'::text))
         ), raised AS (
          SELECT (blockers.resolved_at - blockers.raised_at) AS took
            FROM blockers,
             week
           WHERE (blockers.raised_at <@ week.span)
         )
  SELECT jsonb_build_object('until', until, 'questions', ( SELECT count(*) AS count
            FROM questions), 'answered', ( SELECT count(*) AS count
            FROM questions
           WHERE questions.answered), 'thumbs_up', ( SELECT count(*) AS count
            FROM (thumbs
              JOIN questions ON ((questions.id = thumbs.asked_id)))
           WHERE thumbs.up), 'thumbs_down', ( SELECT count(*) AS count
            FROM (thumbs
              JOIN questions ON ((questions.id = thumbs.asked_id)))
           WHERE (NOT thumbs.up)), 'decided', ( SELECT count(*) AS count
            FROM decided), 'time_to_decide', ( SELECT EXTRACT(epoch FROM percentile_cont((0.5)::double precision) WITHIN GROUP (ORDER BY decided.took)) AS "extract"
            FROM decided), 'blockers', ( SELECT count(*) AS count
            FROM raised), 'resolved', ( SELECT count(raised.took) AS count
            FROM raised), 'time_to_resolve', ( SELECT EXTRACT(epoch FROM percentile_cont((0.5)::double precision) WITHIN GROUP (ORDER BY raised.took)) AS "extract"
            FROM raised), 'unanswered', ARRAY( SELECT jsonb_build_object('times', count(*), 'id', (array_agg(held_texts.id ORDER BY held_texts.held_at DESC))[1], 'text', (array_agg((held_texts.fields ->> 'text'::text) ORDER BY held_texts.held_at DESC))[1]) AS jsonb_build_object
            FROM held_texts
           WHERE ((held_texts.kind = 'question'::text) AND (held_texts.held_at <= report_for.until) AND (held_texts.shared_in IN ( SELECT access.scope_id
                    FROM access
                   WHERE (access.person_id = report_for.admin))))
           GROUP BY held_texts.gist, held_texts.shared_in
           ORDER BY (count(*)) DESC, (max(held_texts.held_at)) DESC
          LIMIT 5)) AS jsonb_build_object;
END;

CREATE FUNCTION report_wrong(wanted text, wanted_record bigint, note text, asked text, number integer) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    memory memories;
    held records;
    answer jsonb := (select fields from held_texts where id = asked and kind = 'question');
begin
    if wanted is not null then
        memory := lock_memory(wanted);
    else
        select * into held from records
        where id = wanted_record and scope_id in (select scope_id from current_roles());
        if not found then
            perform refuse(404, 'That document is gone, or you may not read it.');
        end if;
    end if;
    perform add_errand(jsonb_build_object(
        'kind', 'wrong',
        'key', md5(concat_ws(' ', wanted, wanted_record, current_person(), note, asked, number)),
        'scope_id', coalesce(memory.scope_id, held.scope_id), 'record_id', held.id,
        'memory_ids', array_remove(array[wanted], null),
        'to_id', coalesce(owner_of(memory), keeper_of(held)),
        'facts', jsonb_build_object(
            'text', note, 'source', held.source, 'url', held.url, 'is_message', held.kind <> 'document',
            'question', answer -> 'text', 'place', answer -> 'place',
            'passages', coalesce(answer -> 'passages' -> (number - 1), '[]'))));
end $$;
GRANT ALL ON FUNCTION report_wrong(wanted text, wanted_record bigint, note text, asked text, number integer) TO scrubjay_gateway;

CREATE FUNCTION require_admin() RETURNS void
    LANGUAGE sql STABLE
    RETURN (SELECT refuse(403, 'Only an admin may do that.'::text) AS refuse WHERE (NOT is_admin()));

-- Catches up with time, and with people who were granted, linked or removed meanwhile.
-- One to a transaction, since a click on it waits for this to end.
CREATE FUNCTION route_again(version bigint, errand text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    perform from memories where id = (select memory_id from versions where id = version)
    for no key update skip locked;
    if found then
        perform route_proposal(version);
    end if;
    perform from errands where id = errand for no key update skip locked;
    if found then
        perform route_errand(errand);
    end if;
end $$;
GRANT ALL ON FUNCTION route_again(version bigint, errand text) TO scrubjay_worker;

-- What a grant on the scope would open, for the admin who is about to give it to a guest.
CREATE FUNCTION scope_contents(wanted bigint) RETURNS TABLE(documents bigint, memories bigint, sources text[])
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT ( SELECT count(*) AS count
            FROM records
           WHERE (records.scope_id = scope_contents.wanted)) AS count,
     ( SELECT count(*) AS count
            FROM in_use
           WHERE (in_use.scope_id = scope_contents.wanted)) AS count,
     ARRAY( SELECT DISTINCT split_part(records.source, '/'::text, 1) AS split_part
            FROM records
           WHERE (records.scope_id = scope_contents.wanted)
           ORDER BY (split_part(records.source, '/'::text, 1))) AS "array"
    FROM scopes
   WHERE ((scopes.id = scope_contents.wanted) AND (scopes.kind <> ALL (ARRAY['private'::text, 'channel'::text])) AND managing());
END;
GRANT ALL ON FUNCTION scope_contents(wanted bigint) TO scrubjay_gateway;
GRANT ALL ON FUNCTION scope_contents(wanted bigint) TO scrubjay_operator;

-- With no scope named, the private one. An agent needs any other to be opened to it.
CREATE FUNCTION scope_to_upload_into(scope_name text) RETURNS text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent agents := (select agents from agents where id = current_agent());
    person bigint := coalesce(agent.owner_id, current_person());
    scope scopes := private_scope_of(person);
begin
    if scope_name <> scope.name then
        select * into scope from scopes
        where name = scope_name and (agent.id is null or id = any(agent.open_scopes));
    end if;
    if holds(person, scope.id, 'contributor') then
        return scope.name;
    end if;
    perform refuse(403, case
        when agent.id is null then format(
            'You may not add files to %s.', coalesce(scope_name, 'a private scope'))
        else format(
            'This agent may not upload into %s. An admin can allow it: scrubjay agent open %s SCOPE',
            coalesce(scope_name, 'its owner''s private scope'), agent.name) end);
end $$;
GRANT ALL ON FUNCTION scope_to_upload_into(scope_name text) TO scrubjay_api;
GRANT ALL ON FUNCTION scope_to_upload_into(scope_name text) TO scrubjay_gateway;

-- Sends a person's reply back to whoever asked, or with no words says that none will come.
-- `memory` is the proposal made of it.
CREATE FUNCTION send_reply(wanted text, words text, memory text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT close_errand(wanted,
         CASE
             WHEN (words IS NULL) THEN 'Dismissed'::text
             ELSE 'Answered'::text
         END) AS close_errand;
 DELETE FROM held_texts
   WHERE ((held_texts.id = ( SELECT (errands.facts ->> 'held'::text)
            FROM errands
           WHERE (errands.id = send_reply.wanted))) AND (send_reply.words IS NOT NULL));
 SELECT owe_reply(errands.from_id, errands.scope_id, errands.facts, send_reply.words, send_reply.memory) AS owe_reply
    FROM errands
   WHERE (errands.id = send_reply.wanted);
END;
GRANT ALL ON FUNCTION send_reply(wanted text, words text, memory text) TO scrubjay_gateway;

-- From Monday at nine on each admin's own clock, unless nobody asked anything that week.
CREATE FUNCTION send_weekly_reports() RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT add_errand(jsonb_build_object('kind', 'report', 'key', concat(people.id, ' ', (latest.monday)::date), 'to_id', people.id, 'personal', true, 'facts', jsonb_build_object('until', (latest.monday AT TIME ZONE zone.zone)))) AS add_errand
    FROM (admins
      JOIN people ON ((people.id = admins.person_id))),
     LATERAL COALESCE(people.time_zone, 'UTC'::text) zone(zone),
     LATERAL ( SELECT (date_trunc('week'::text, ((clock() AT TIME ZONE zone.zone) - '09:00:00'::interval)) + '09:00:00'::interval) AS "?column?") latest(monday)
   WHERE (EXISTS ( SELECT
            FROM asked
           WHERE ((asked.asked_at <= (latest.monday AT TIME ZONE zone.zone)) AND (asked.asked_at > ((latest.monday AT TIME ZONE zone.zone) - '7 days'::interval)))));
 DELETE FROM asked
   WHERE (asked.asked_at < (clock() - '90 days'::interval));
END;
GRANT ALL ON FUNCTION send_weekly_reports() TO scrubjay_worker;

CREATE FUNCTION set_followers(platform_name text, of_kind text, of_address text, accounts text[]) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT pg_advisory_xact_lock((hashtext('followers'::text))::bigint) AS pg_advisory_xact_lock;
 DELETE FROM followers
   WHERE (followers.group_id IN ( SELECT followed_groups.id
            FROM followed_groups
           WHERE ((followed_groups.platform = set_followers.platform_name) AND (followed_groups.kind = set_followers.of_kind) AND (followed_groups.address = set_followers.of_address))));
 INSERT INTO followers (person_id, group_id)  SELECT DISTINCT person.person,
             followed_groups.id
            FROM followed_groups,
             unnest(set_followers.accounts) account(account),
             LATERAL account_owner(set_followers.platform_name, account.account) person(person)
           WHERE (((followed_groups.platform = set_followers.platform_name) AND (followed_groups.kind = set_followers.of_kind) AND (followed_groups.address = set_followers.of_address)) AND (person.person IS NOT NULL));
END;
GRANT ALL ON FUNCTION set_followers(platform_name text, of_kind text, of_address text, accounts text[]) TO scrubjay_gateway;

CREATE FUNCTION setup_steps() RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT require_admin() AS require_admin;
 SELECT jsonb_build_object('documents', (EXISTS ( SELECT
            FROM records
           WHERE ((records.kind = 'document'::text) AND (records.scope_id IN ( SELECT current_roles.scope_id
                    FROM current_roles() current_roles(scope_id, role)))))), 'invited', ((EXISTS ( SELECT
            FROM chat_places
           WHERE (NOT chat_places.direct))) OR (EXISTS ( SELECT
            FROM captures))), 'approvers', (EXISTS ( SELECT
            FROM grants
           WHERE (grants.role = 'approver'::role))), 'agent', (EXISTS ( SELECT
            FROM agents)), 'drill', (EXISTS ( SELECT
            FROM blockers
           WHERE (starts_with(blockers.key, 'drill:'::text) AND (blockers.holder_id IS NOT NULL))))) AS jsonb_build_object;
END;
GRANT ALL ON FUNCTION setup_steps() TO scrubjay_gateway;

-- With no scope named, the channel is a private one. Returns the scope that it goes into.
CREATE FUNCTION start_capture(channel_id text, channel_name text, scope_name text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    scope bigint;
begin
    if not is_admin() then
        perform refuse(403, 'Only an admin may do that.');
    end if;
    scope := case when scope_name is null then members_scope(channel_id)
                  else scope_to_contribute_to(scope_name) end;
    insert into captures (platform, channel, name, scope_id)
    values (setting('platform'), channel_id, channel_name, scope)
    on conflict (platform, channel) do update set live = true, name = channel_name;
    perform move_capture(capture_of(channel_id), scope);
    perform audit('capture.started', jsonb_build_object('channel', channel_id, 'scope_id', scope));
    return (select name from scopes where id = scope);
end $$;
GRANT ALL ON FUNCTION start_capture(channel_id text, channel_name text, scope_name text) TO scrubjay_gateway;

CREATE FUNCTION start_team_drill() RETURNS text
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT require_admin() AS require_admin;
 SELECT start_drill(NULL::bigint) AS start_drill;
END;
GRANT ALL ON FUNCTION start_team_drill() TO scrubjay_gateway;

-- Returns how many messages were forgotten.
CREATE FUNCTION stop_capture(channel_id text, forget boolean) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    held captures := capture_of(channel_id);
    dropped bigint := 0;
begin
    if not is_admin() then
        perform refuse(403, 'Only an admin may do that.');
    elsif held.id is null then
        perform refuse(404, 'That channel is not captured. Say "captures" to see which are.');
    elsif forget then
        delete from records where id in (select record_id from captured where capture_id = held.id);
        get diagnostics dropped = row_count;
        delete from captures where id = held.id;
        delete from followed_groups as g using scopes
        where scopes.id = held.scope_id and scopes.kind = 'channel' and g.scope_id = scopes.id
          and not exists (select from records where scope_id = scopes.id)
          and not exists (select from memories where scope_id = scopes.id);
        perform clear_trouble(concat_ws(':', 'follow', held.platform, channel_id), 'It was forgotten.');
    else
        update captures set live = false, began_at = null where id = held.id;
    end if;
    perform clear_trouble(concat_ws(':', 'capture', held.platform, channel_id), 'It was switched off.');
    perform audit('capture.stopped', jsonb_build_object('channel', channel_id, 'forget', forget));
    return dropped;
end $$;
GRANT ALL ON FUNCTION stop_capture(channel_id text, forget boolean) TO scrubjay_gateway;

-- An edit reaches the copies in other scopes too. With no scope named, it reaches only those.
CREATE FUNCTION store_message(scope_name text, given jsonb, pieces jsonb) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    outcome text := 'unchanged';
    other text;
begin
    for other in
        select name from messages join scopes on id = scope_id
        where origin = given ->> 'origin' and name is distinct from scope_name
          and (scope_name is null or edited_at < (given -> 'said' ->> 'edited_at')::timestamptz)
        order by id
    loop
        outcome := keep_message(other, given, pieces);
    end loop;
    return case when scope_name is null then outcome else keep_message(scope_name, given, pieces) end;
end $$;
GRANT ALL ON FUNCTION store_message(scope_name text, given jsonb, pieces jsonb) TO scrubjay_importer;

-- For what needs an admin's hand but holds nothing up. It is said again each month that it lasts.
CREATE FUNCTION tell_admins(topic text, words text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT add_errand(jsonb_build_object('kind', 'notice', 'key', (topic || to_char(clock(), ' YYYY-MM'::text)), 'facts', jsonb_build_object('text', words))) AS add_errand;
END;
GRANT ALL ON FUNCTION tell_admins(topic text, words text) TO scrubjay_gateway;

-- Each uploader has origins of their own, so none can replace what another brought.
CREATE FUNCTION upload_prefix() RETURNS text
    LANGUAGE sql STABLE
    RETURN (COALESCE(('upload:agent-'::text || current_agent()), ('upload:person-'::text || current_person())) || '/'::text);

CREATE FUNCTION upload_record(scope_name text, given jsonb, pieces jsonb) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    scope text := scope_to_upload_into(scope_name);
    prefix text := upload_prefix();
    own_name text := given ->> 'origin';
    said jsonb := given -> 'said';
begin
    -- The source is set here too: under another folder's name it could pass for official.
    given := given || jsonb_build_object(
        'origin', prefix || (given ->> 'origin'), 'found_in', prefix || (given ->> 'found_in'),
        'source', 'uploads/' || (given ->> 'source'),
        'kind', case when said <> 'null' then 'thread' else 'document' end);
    if said <> 'null' then
        return keep_message(scope, given || jsonb_build_object('said', said || jsonb_build_object(
            'conversation', prefix || (said ->> 'conversation'),
            'parent', prefix || (said ->> 'parent'))), pieces);
    end if;
    -- The same file under another name, or from another person, is kept once. A twin within an
    -- earlier version of this upload does not count, since that is about to go.
    if not exists (select from records join scopes on scopes.id = scope_id
                       where name = scope and origin = given ->> 'origin')
       and exists (select from records join scopes on scopes.id = scope_id
                   where name = scope and sha256 = sha256(convert_to(given ->> 'text', 'utf8'))
                     and starts_with(origin, 'upload:') and records.kind = 'document'
                     and not starts_with(origin, prefix || split_part(own_name, '/', 1) || '/'))
    then
        return 'unchanged';
    end if;
    return store_record(scope, given, pieces);
end $$;
GRANT ALL ON FUNCTION upload_record(scope_name text, given jsonb, pieces jsonb) TO scrubjay_api;
GRANT ALL ON FUNCTION upload_record(scope_name text, given jsonb, pieces jsonb) TO scrubjay_gateway;

-- Some of the proposals and errands that wait, for `route_again`.
CREATE FUNCTION waiting_subjects() RETURNS TABLE(version bigint, errand text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
( SELECT proposals.version_id,
     NULL::text
    FROM proposals
   WHERE ((proposals.status = 'pending'::text) AND (NOT proposals.expired) AND (proposals.version_id = ANY (ARRAY( SELECT versions.id
            FROM versions
         EXCEPT
          SELECT decisions.version_id
            FROM decisions))))
   ORDER BY (random())
  LIMIT 50)
 UNION ALL
 ( SELECT NULL::bigint,
     e.id
    FROM errands e
   WHERE ((e.outcome IS NULL) AND (e.created_at > (clock() -
         CASE
             WHEN (e.kind = ANY (ARRAY['question'::text, 'wrong'::text])) THEN '60 days'::interval
             ELSE '7 days'::interval
         END)) AND (NOT (e.personal AND (EXISTS ( SELECT
            FROM deliveries
           WHERE ((deliveries.errand_id = e.id) AND (deliveries.status = 'sent'::text)))))))
   ORDER BY (random())
  LIMIT 50);
END;
GRANT ALL ON FUNCTION waiting_subjects() TO scrubjay_worker;

-- Tells the admins, once, of a guest who can scroll back to answers that they may not read.
CREATE FUNCTION warn_of_guests(platform_name text, channel_id text, accounts text[]) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT add_errand(jsonb_build_object('kind', 'guest', 'key', concat_ws(' '::text, warn_of_guests.platform_name, warn_of_guests.channel_id, account.account), 'facts', jsonb_build_object('guest', COALESCE(name_of(person.person), (('An outsider ('::text || account.account) || ')'::text)), 'channel', ((warn_of_guests.platform_name || '#'::text) || warn_of_guests.channel_id), 'text', string_agg(DISTINCT
         CASE scopes.kind
             WHEN 'private'::text THEN 'a private scope'::text
             ELSE scopes.name
         END, ', '::text)))) AS add_errand
    FROM (((unnest(warn_of_guests.accounts) account(account)
      CROSS JOIN LATERAL account_owner(warn_of_guests.platform_name, account.account) person(person))
      JOIN shown_answers shown ON (((shown.platform = warn_of_guests.platform_name) AND (shown.channel = warn_of_guests.channel_id) AND (shown.to_all = true))))
      JOIN scopes ON ((scopes.id = shown.scope_id)))
   WHERE ((NOT (EXISTS ( SELECT
            FROM memberships
           WHERE ((memberships.person_id = person.person) AND (memberships.membership = 'member'::text))))) AND (NOT holds(person.person, shown.scope_id, 'reader'::role)))
   GROUP BY account.account, person.person;
END;
GRANT ALL ON FUNCTION warn_of_guests(platform_name text, channel_id text, accounts text[]) TO scrubjay_gateway;


-- =================================================================================================
-- Blockers
-- =================================================================================================

-- What stops an automation, who has it, and when its chain climbs next.
CREATE TABLE blockers (
    id text DEFAULT new_id() NOT NULL,
    agent_id bigint,
    owner_id bigint,
    scope_id bigint,
    key text NOT NULL,
    summary text NOT NULL,
    detail text,
    options text[] NOT NULL,
    urgent boolean NOT NULL,
    written_down boolean NOT NULL,
    previous_id text,
    count integer DEFAULT 1 NOT NULL,
    raised_at timestamp with time zone DEFAULT clock() NOT NULL,
    repeated_at timestamp with time zone DEFAULT clock() NOT NULL,
    status text DEFAULT 'open'::text NOT NULL,
    holder_id bigint,
    step integer DEFAULT 0 NOT NULL,
    round integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone,
    resolved_at timestamp with time zone,
    resolved_option text,
    resolved_note text,
    lesson_id text,
    held text,
    wants_advice boolean DEFAULT false NOT NULL,
    CONSTRAINT blockers_check CHECK (((agent_id IS NULL) OR (owner_id IS NOT NULL))),
    CONSTRAINT blockers_detail_check CHECK ((length(detail) <=
CASE
    WHEN starts_with(key, 'permission:'::text) THEN 12000
    ELSE 4000
END)),
    CONSTRAINT blockers_held_check CHECK ((held = ANY (ARRAY['muted'::text, 'flapping'::text]))),
    CONSTRAINT blockers_key_check CHECK ((length(key) <= 300)),
    CONSTRAINT blockers_options_check CHECK ((cardinality(options) <= 10)),
    CONSTRAINT blockers_resolved_note_check CHECK ((length(resolved_note) <= 2000)),
    CONSTRAINT blockers_status_check CHECK ((status = ANY (ARRAY['open'::text, 'acknowledged'::text, 'snoozed'::text, 'resolved'::text]))),
    CONSTRAINT blockers_summary_check CHECK (((length(summary) >= 1) AND (length(summary) <= 2000))),
    CONSTRAINT never_silent CHECK (((status = 'resolved'::text) = (due_at IS NULL)))
);
ALTER TABLE ONLY blockers
    ADD CONSTRAINT blockers_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX blockers_agent_id_key_idx ON blockers USING btree (agent_id, key) NULLS NOT DISTINCT WHERE (status <> 'resolved'::text);
CREATE INDEX blockers_agent_id_raised_at_idx ON blockers USING btree (agent_id, raised_at);
CREATE INDEX blockers_due_at_idx ON blockers USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX blockers_key_resolved_at_idx ON blockers USING btree (key, resolved_at);
CREATE INDEX blockers_raised_at_idx ON blockers USING btree (raised_at) WHERE wants_advice;
CREATE TRIGGER permission_answered AFTER UPDATE OF status ON blockers FOR EACH ROW WHEN (((old.status <> 'resolved'::text) AND (new.status = 'resolved'::text) AND (new.holder_id IS NOT NULL))) EXECUTE FUNCTION permission_answered();
CREATE TRIGGER redraw_recurrence AFTER UPDATE OF resolved_option, resolved_note ON blockers FOR EACH ROW WHEN (((old.status = 'resolved'::text) AND (new.status = 'resolved'::text))) EXECUTE FUNCTION redraw_recurrence();
ALTER TABLE ONLY blockers
    ADD CONSTRAINT blockers_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES agents(id);
ALTER TABLE ONLY blockers
    ADD CONSTRAINT blockers_holder_id_fkey FOREIGN KEY (holder_id) REFERENCES people(id);
ALTER TABLE ONLY blockers
    ADD CONSTRAINT blockers_lesson_id_fkey FOREIGN KEY (lesson_id) REFERENCES memories(id);
ALTER TABLE ONLY blockers
    ADD CONSTRAINT blockers_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES people(id);
ALTER TABLE ONLY blockers
    ADD CONSTRAINT blockers_previous_id_fkey FOREIGN KEY (previous_id) REFERENCES blockers(id);
ALTER TABLE ONLY blockers
    ADD CONSTRAINT blockers_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE blockers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON blockers FOR SELECT TO scrubjay_api USING ((agent_id = ( SELECT current_agent() AS current_agent)));
GRANT SELECT(id) ON TABLE blockers TO scrubjay_api;
GRANT SELECT(agent_id) ON TABLE blockers TO scrubjay_api;
GRANT SELECT(status) ON TABLE blockers TO scrubjay_api;

-- Reports that came with an id, so that one sent twice counts once.
CREATE TABLE blocker_reports (
    agent_id bigint NOT NULL,
    id text NOT NULL,
    blocker_id text NOT NULL
);
ALTER TABLE ONLY blocker_reports
    ADD CONSTRAINT blocker_reports_pkey PRIMARY KEY (agent_id, id);
CREATE INDEX blocker_reports_blocker_id_idx ON blocker_reports USING btree (blocker_id);
ALTER TABLE ONLY blocker_reports
    ADD CONSTRAINT blocker_reports_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES agents(id);
ALTER TABLE ONLY blocker_reports
    ADD CONSTRAINT blocker_reports_blocker_id_fkey FOREIGN KEY (blocker_id) REFERENCES blockers(id) ON DELETE CASCADE;
ALTER TABLE blocker_reports ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON blocker_reports USING (false);

-- Who is told, by which route, and how long until the next step.
CREATE TABLE chain_steps (
    agent_id bigint,
    scope_id bigint,
    "position" integer NOT NULL,
    person_id bigint,
    platform text,
    channel text,
    with_content boolean DEFAULT false NOT NULL,
    wait interval NOT NULL,
    rotation_id bigint,
    CONSTRAINT chain_steps_check CHECK ((num_nonnulls(agent_id, scope_id) <= 1)),
    CONSTRAINT chain_steps_check2 CHECK (((platform IS NULL) = (channel IS NULL))),
    CONSTRAINT chain_steps_wait_check CHECK ((wait > '00:00:00'::interval)),
    CONSTRAINT one_addressee CHECK ((num_nonnulls(person_id, channel, rotation_id) = 1))
);
ALTER TABLE ONLY chain_steps
    ADD CONSTRAINT chain_steps_agent_id_scope_id_position_key UNIQUE NULLS NOT DISTINCT (agent_id, scope_id, "position");
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE ON chain_steps FOR EACH ROW EXECUTE FUNCTION audit_change();
ALTER TABLE ONLY chain_steps
    ADD CONSTRAINT chain_steps_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES agents(id);
ALTER TABLE ONLY chain_steps
    ADD CONSTRAINT chain_steps_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE ONLY chain_steps
    ADD CONSTRAINT chain_steps_rotation_id_fkey FOREIGN KEY (rotation_id) REFERENCES rotations(id);
ALTER TABLE ONLY chain_steps
    ADD CONSTRAINT chain_steps_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE chain_steps ENABLE ROW LEVEL SECURITY;
CREATE POLICY managed ON chain_steps TO scrubjay_operator USING (managing());
GRANT SELECT,INSERT,DELETE ON TABLE chain_steps TO scrubjay_operator;

-- Jobs that are expected to report, and when their silence becomes a blocker.
CREATE TABLE heartbeats (
    agent_id bigint NOT NULL,
    name text NOT NULL,
    beat_at timestamp with time zone,
    period interval NOT NULL,
    due_at timestamp with time zone NOT NULL,
    cron text,
    time_zone text DEFAULT 'UTC'::text NOT NULL,
    grace interval NOT NULL,
    state text DEFAULT 'up'::text NOT NULL,
    ping_token text DEFAULT ((new_id() || new_id()) || new_id()) NOT NULL,
    CONSTRAINT heartbeats_name_check CHECK (((length(name) >= 1) AND (length(name) <= 100))),
    CONSTRAINT heartbeats_state_check CHECK ((state = ANY (ARRAY['new'::text, 'up'::text, 'running'::text, 'failed'::text, 'silent'::text])))
);
ALTER TABLE ONLY heartbeats
    ADD CONSTRAINT heartbeats_ping_token_key UNIQUE (ping_token);
ALTER TABLE ONLY heartbeats
    ADD CONSTRAINT heartbeats_pkey PRIMARY KEY (agent_id, name);
CREATE INDEX heartbeats_due_at_idx ON heartbeats USING btree (due_at);
ALTER TABLE ONLY heartbeats
    ADD CONSTRAINT heartbeats_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES agents(id);
ALTER TABLE heartbeats ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON heartbeats FOR SELECT TO scrubjay_api USING ((agent_id = ( SELECT current_agent() AS current_agent)));
GRANT SELECT ON TABLE heartbeats TO scrubjay_api;

-- What has happened to a blocker, with people's notes.
CREATE TABLE blocker_events (
    id bigint NOT NULL,
    blocker_id text NOT NULL,
    at timestamp with time zone DEFAULT clock() NOT NULL,
    kind text NOT NULL,
    person_id bigint,
    holder_id bigint,
    until timestamp with time zone,
    note text,
    CONSTRAINT blocker_events_kind_check CHECK ((kind = ANY (ARRAY['acknowledge'::text, 'snooze'::text, 'reassign'::text, 'resolve'::text, 'note'::text, 'recover'::text, 'relapse'::text, 'silence'::text, 'mute'::text]))),
    CONSTRAINT blocker_events_note_check CHECK ((length(note) <= 2000))
);
ALTER TABLE blocker_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME blocker_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY blocker_events
    ADD CONSTRAINT blocker_events_pkey PRIMARY KEY (id);
CREATE INDEX blocker_events_blocker_id_id_idx ON blocker_events USING btree (blocker_id, id);
ALTER TABLE ONLY blocker_events
    ADD CONSTRAINT blocker_events_blocker_id_fkey FOREIGN KEY (blocker_id) REFERENCES blockers(id) ON DELETE CASCADE;
ALTER TABLE ONLY blocker_events
    ADD CONSTRAINT blocker_events_holder_id_fkey FOREIGN KEY (holder_id) REFERENCES people(id);
ALTER TABLE ONLY blocker_events
    ADD CONSTRAINT blocker_events_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE blocker_events ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON blocker_events USING (false);

-- Requests to make one tool call: its hash, the answer, and whether that was used.
CREATE TABLE permissions (
    blocker_id text NOT NULL,
    agent_id bigint NOT NULL,
    job_key text,
    sha256 bytea NOT NULL,
    waits_until timestamp with time zone NOT NULL,
    allowed boolean,
    heard_at timestamp with time zone
);
ALTER TABLE ONLY permissions
    ADD CONSTRAINT permissions_pkey PRIMARY KEY (blocker_id);
CREATE INDEX permissions_agent_id_job_key_idx ON permissions USING btree (agent_id, job_key) WHERE (allowed IS NULL);
CREATE INDEX permissions_agent_id_sha256_idx ON permissions USING btree (agent_id, sha256);
ALTER TABLE ONLY permissions
    ADD CONSTRAINT permissions_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES agents(id);
ALTER TABLE ONLY permissions
    ADD CONSTRAINT permissions_blocker_id_fkey FOREIGN KEY (blocker_id) REFERENCES blockers(id) ON DELETE CASCADE;
CREATE POLICY nobody ON permissions USING (false);
ALTER TABLE permissions ENABLE ROW LEVEL SECURITY;

-- Maintenance windows: until when an agent or a heartbeat tells nobody.
CREATE TABLE mutes (
    agent_id bigint NOT NULL,
    heartbeat text,
    until timestamp with time zone NOT NULL
);
ALTER TABLE ONLY mutes
    ADD CONSTRAINT mutes_agent_id_heartbeat_key UNIQUE NULLS NOT DISTINCT (agent_id, heartbeat);
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE ON mutes FOR EACH ROW EXECUTE FUNCTION audit_change();
ALTER TABLE ONLY mutes
    ADD CONSTRAINT mutes_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES agents(id);
ALTER TABLE mutes ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON mutes USING (false);

-- The approved procedures and lessons that fit a blocker.
CREATE TABLE advice (
    blocker_id text NOT NULL,
    version_id bigint NOT NULL,
    score double precision NOT NULL
);
ALTER TABLE ONLY advice
    ADD CONSTRAINT advice_pkey PRIMARY KEY (blocker_id, version_id);
CREATE INDEX advice_version_id_idx ON advice USING btree (version_id);
ALTER TABLE ONLY advice
    ADD CONSTRAINT advice_blocker_id_fkey FOREIGN KEY (blocker_id) REFERENCES blockers(id) ON DELETE CASCADE;
ALTER TABLE ONLY advice
    ADD CONSTRAINT advice_version_id_fkey FOREIGN KEY (version_id) REFERENCES versions(id);
ALTER TABLE advice ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON advice USING (false);

CREATE FUNCTION acknowledge_all(delivery text, person bigint) RETURNS bigint
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT count(move_blocker(listed.id, acknowledge_all.person, '{"verb": "acknowledge"}'::jsonb)) AS count
    FROM ( SELECT b.id
            FROM blockers b
           WHERE ((b.status = 'open'::text) AND may_act(b.*, acknowledge_all.person) AND (b.id IN ( SELECT deliveries.blocker_id
                    FROM deliveries
                   WHERE ((acknowledge_all.delivery = deliveries.id) OR (acknowledge_all.delivery = deliveries.carried_by)))))
           ORDER BY b.id
          FOR NO KEY UPDATE OF b) listed;
END;

CREATE FUNCTION acknowledge_digest(delivery text) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN acknowledge_all(delivery, current_person());
GRANT ALL ON FUNCTION acknowledge_digest(delivery text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION acknowledge_digest(delivery text) TO scrubjay_operator;

-- With no blocker named, it acknowledges all that the delivery told of.
CREATE FUNCTION act_by_link(token text, wanted text, move jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    d deliveries := linked_delivery(token);
begin
    if move ->> 'verb' = 'reassign' then
        perform refuse(403, 'A link cannot reassign a blocker.');
    elsif wanted is null then
        perform acknowledge_all(d.id, d.person_id);
    elsif not exists (select from deliveries where d.id in (id, carried_by) and blocker_id = wanted) then
        perform refuse(404, 'This link is not for that blocker.');
    elsif move ->> 'option' is not null
          and not (select shown_in(b, d) from blockers as b where id = wanted) then
        perform refuse(403, 'This link does not show the ways out, so it cannot choose one.');
    else
        perform move_blocker(wanted, d.person_id, move);
    end if;
end $$;
GRANT ALL ON FUNCTION act_by_link(token text, wanted text, move jsonb) TO scrubjay_api;

CREATE FUNCTION act_on_blocker(wanted text, move jsonb) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN move_blocker(wanted, current_person(), move);
GRANT ALL ON FUNCTION act_on_blocker(wanted text, move jsonb) TO scrubjay_gateway;
GRANT ALL ON FUNCTION act_on_blocker(wanted text, move jsonb) TO scrubjay_operator;

CREATE FUNCTION admins_within_reach(working text[]) RETURNS bigint
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT count(*) AS count FROM admins WHERE (managing() AND within_reach(admins.person_id, admins_within_reach.working)));
GRANT ALL ON FUNCTION admins_within_reach(working text[]) TO scrubjay_operator;

CREATE FUNCTION advice_due() RETURNS boolean
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (EXISTS (SELECT FROM blockers WHERE blockers.wants_advice));
GRANT ALL ON FUNCTION advice_due() TO scrubjay_worker;

-- Keeps the nearest of each scope, and any lesson that was drawn from an earlier occurrence.
CREATE FUNCTION advise(wanted text, embedder text, probe halfvec, least_score double precision) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    b blockers;
    before bigint[] := array(select version_id from advice where blocker_id = wanted order by 1);
begin
    select * into b from blockers where id = wanted and status <> 'resolved' for no key update;
    if not found then
        return;
    end if;
    delete from advice where blocker_id = b.id;
    insert into advice
    select distinct on (v.scope_id) b.id, v.id, score
    from versions as v join passages as p on p.version_id = v.id
    left join embeddings as e on passage_id = p.id and model = embedder,
    greatest(-(e.vector <#> probe), case when v.memory_id in (
        select lesson_id from blockers where key = b.key and agent_id is not distinct from b.agent_id)
        then least_score end) as score
    where kind in ('procedure', 'lesson') and (valid_until <= clock()) is not true
      and score >= least_score
    order by v.scope_id, score desc, v.id desc;
    if before <> array(select version_id from advice where blocker_id = b.id order by 1) then
        perform redraw(null, b.id);
    end if;
    update deliveries set due_at = clock()
    where blocker_id = b.id and status = 'pending' and attempts = 0 and not digest
      and due_at between clock() and clock() + interval '1 second';
end $$;
GRANT ALL ON FUNCTION advise(wanted text, embedder text, probe halfvec, least_score double precision) TO scrubjay_worker;

-- Returns the request's blocker, and `waiting`, `allowed` or `denied`. To be told `allowed` is to
-- use it up. An answer keeps for a day, and a denial stands for ten minutes after it is heard.
-- `given` holds a report whose detail is the call, and the `fingerprint` of what that leaves out.
CREATE FUNCTION ask_permission(scope_name text, given jsonb) RETURNS TABLE(blocker text, answer text)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent bigint := require_agent();
    job text := given ->> 'job_key';
    asked bytea := sha256(convert_to(
        jsonb_build_array(job, given -> 'detail', given -> 'fingerprint')::text, 'utf8'));
    until timestamptz := clock() + interval '1 second' * (given ->> 'wait_seconds')::float8;
    b blockers;
    p permissions;
begin
    perform pg_advisory_xact_lock(hashtext('permission'), hashtext(agent::text));
    -- Held, so that an answer which is being given is either seen whole or not at all.
    for b in select * from blockers
             where id in (select blocker_id from permissions where (agent_id, sha256) = (agent, asked))
               and (resolved_at <= clock() - interval '1 day') is not true
             order by raised_at desc, id for no key update loop
        select * into p from permissions where blocker_id = b.id;
        if b.status <> 'resolved' then
            update permissions set waits_until = greatest(waits_until, until) where blocker_id = b.id;
            update blockers set count = count + 1, repeated_at = clock() where id = b.id;
            perform redraw(null, b.id, '5 seconds');
            return query values (b.id, 'waiting');
            return;
        elsif p.allowed and p.heard_at is null and may_act(b, b.holder_id)
              or not p.allowed and (p.heard_at <= clock() - interval '10 minutes') is not true then
            update permissions set heard_at = clock() where blocker_id = b.id and heard_at is null;
            perform redraw(null, b.id) where p.heard_at is null;
            return query values (b.id, case when p.allowed then 'allowed' else 'denied' end);
            return;
        end if;
    end loop;

    -- Another call gets another card, so that a call never changes under a cursor.
    perform withdraw_permissions(agent, job, clock(), 'The job has since asked for another call.');
    -- The agent never learns the key, so no later report of its own can reword the blocker.
    blocker := raise_blocker(scope_name, jsonb_build_object(
        'key', 'permission:' || new_id() || new_id(), 'summary', given -> 'summary',
        'detail', given -> 'detail', 'urgent', given -> 'urgent',
        'options', array['Allow once', 'Deny']));
    insert into permissions values (blocker, agent, job, asked, until);
    return query values (blocker, 'waiting');
end $$;
GRANT ALL ON FUNCTION ask_permission(scope_name text, given jsonb) TO scrubjay_api;

-- Now, or the end of the person's quiet hours, by the clock on their own wall.
CREATE FUNCTION awake_at(person bigint) RETURNS timestamp with time zone
    LANGUAGE plpgsql STABLE
    AS $$
declare
    sleeper people;
    zone text;
    wall timestamp;
    quiet boolean;
begin
    select * into sleeper from people where id = person;
    zone := coalesce(sleeper.time_zone, 'UTC');
    wall := clock() at time zone zone;
    quiet := case when sleeper.quiet_from <= sleeper.quiet_until
                  then wall::time >= sleeper.quiet_from and wall::time < sleeper.quiet_until
                  else wall::time >= sleeper.quiet_from or wall::time < sleeper.quiet_until end;
    if quiet is not true then
        return clock();
    end if;
    return (wall::date + (wall::time >= sleeper.quiet_until)::integer + sleeper.quiet_until)
           at time zone zone;
end $$;

-- A beat that waited in a spool neither overrides a newer one nor proves that the job lives now.
CREATE FUNCTION beat(given jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    h heartbeats := keep_beat(require_agent(), given);
begin
    return heartbeat_json(h, true);
end $$;
GRANT ALL ON FUNCTION beat(given jsonb) TO scrubjay_api;

CREATE FUNCTION blocker_json(b blockers, content boolean) RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN (jsonb_build_object('id', (b).id, 'status', (b).status, 'urgent', (b).urgent, 'count', (b).count, 'due_at', (b).due_at, 'raised_at', (b).raised_at, 'resolved_at', (b).resolved_at, 'has_lesson', ((b).lesson_id IS NOT NULL), 'agent', (SELECT agents.name FROM agents WHERE (agents.id = (blocker_json.b).agent_id)), 'owner', (SELECT people.name FROM people WHERE (people.id = (blocker_json.b).owner_id)), 'holder', name_of((b).holder_id), 'step', (b).step, 'written_down', (b).written_down, 'permission', permission_json((b).id), 'unreached', ARRAY(SELECT name_of(deliveries.person_id) AS name_of FROM deliveries WHERE ((deliveries.blocker_id = (blocker_json.b).id) AND (deliveries.person_id IS NOT NULL)) GROUP BY deliveries.person_id HAVING bool_and((deliveries.status = 'failed'::text)) ORDER BY (min(deliveries.round)), deliveries.person_id)) || CASE WHEN (NOT content) THEN '{}'::jsonb ELSE jsonb_build_object('summary', (b).summary, 'detail', (b).detail, 'options', (b).options, 'scope', (SELECT scopes.name FROM scopes WHERE (scopes.id = (blocker_json.b).scope_id)), 'resolved_option', (b).resolved_option, 'resolved_note', (b).resolved_note, 'recurred', ((b).previous_id IS NOT NULL), 'last_fix', (SELECT NULLIF(concat_ws(': '::text, blockers.resolved_option, blockers.resolved_note), ''::text) AS "nullif" FROM blockers WHERE (blockers.id = (blocker_json.b).previous_id))) END);

CREATE FUNCTION blocker_story(wanted text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    b blockers := lock_blocker(wanted, current_person());
begin
    return story(b, shown_to(b, current_person()), current_person());
end $$;
GRANT ALL ON FUNCTION blocker_story(wanted text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION blocker_story(wanted text) TO scrubjay_operator;

CREATE FUNCTION blockers_in(d deliveries) RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN to_jsonb(ARRAY(SELECT CASE WHEN (count(*) OVER () = 1) THEN story(b.*, shown_in(b.*, blockers_in.d), (blockers_in.d).person_id) ELSE blocker_json(b.*, shown_in(b.*, blockers_in.d)) END AS blocker_json FROM blockers b WHERE (b.id IN (SELECT deliveries.blocker_id FROM deliveries WHERE ((deliveries.id = (blockers_in.d).id) OR (deliveries.carried_by = (blockers_in.d).id)))) ORDER BY (NOT b.urgent), b.raised_at));

-- A call is JSON, which escapes quotation marks and white space. Null for any other blocker.
CREATE FUNCTION call_words(b blockers) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN starts_with((b).key, 'permission:'::text) THEN regexp_replace(regexp_replace((b).detail, '(?<!\\)\\(?:[nrt]|u00a0)'::text, ' '::text, 'g'::text), '\\(.)'::text, '\1'::text, 'g'::text) ELSE NULL::text END;

-- The agent's chain, else the scope's, else the team's, else its owner alone.
-- The admins follow, and are not listed.
CREATE FUNCTION chain_of(agent bigint, scope bigint) RETURNS SETOF chain_steps
    LANGUAGE plpgsql STABLE
    AS $$
declare
    own chain_steps;
begin
    if agent is null then
        return;
    end if;
    return query select * from chain_steps where agent_id = agent order by position;
    if not found then
        return query select * from chain_steps where scope_id = scope order by position;
    end if;
    if not found then
        return query select * from chain_steps
                     where agent_id is null and scope_id is null order by position;
    end if;
    if not found then
        select 1, owner_id, default_wait() into own.position, own.person_id, own.wait
        from agents where id = agent;
        return next own;
    end if;
end $$;

-- For each agent, who in its chain can be told now, by routes of the given kinds.
CREATE FUNCTION chain_reach(working text[]) RETURNS TABLE(agent text, reached text[], unreached text[])
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT agents.name,
     COALESCE(array_agg(steps.step ORDER BY steps."position") FILTER (WHERE steps.reachable), '{}'::text[]) AS "coalesce",
     COALESCE(array_agg(steps.step ORDER BY steps."position") FILTER (WHERE (NOT steps.reachable)), '{}'::text[]) AS "coalesce"
    FROM agents,
     LATERAL ( SELECT c."position",
             step_name(c.*) AS step,
                 CASE
                     WHEN (c.channel IS NULL) THEN within_reach(told_by(c.*, clock()), chain_reach.working)
                     ELSE ((c.platform = ANY (chain_reach.working)) AND route_works(c.platform, c.channel))
                 END AS reachable
            FROM chain_of(agents.id, NULL::bigint) c(agent_id, scope_id, "position", person_id, platform, channel, with_content, wait, rotation_id)) steps
   WHERE managing()
   GROUP BY agents.name
   ORDER BY agents.name;
END;
GRANT ALL ON FUNCTION chain_reach(working text[]) TO scrubjay_operator;

-- The cause went away by itself.
CREATE FUNCTION clear_blocker(agent bigint, wanted_key text, note text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    cleared text;
begin
    update blockers
    set status = 'resolved', held = null, due_at = null, holder_id = null, resolved_at = clock(),
        resolved_note = note
    where key = wanted_key and agent_id is not distinct from agent and status <> 'resolved'
    returning id into cleared;
    if found then
        insert into blocker_events (blocker_id, kind) values (cleared, 'recover');
        perform withdraw(null, cleared);
    end if;
end $$;

CREATE FUNCTION clear_trouble(topic text, note text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT clear_blocker(NULL::bigint, topic, note) AS clear_blocker;
END;
GRANT ALL ON FUNCTION clear_trouble(topic text, note text) TO scrubjay_worker;
GRANT ALL ON FUNCTION clear_trouble(topic text, note text) TO scrubjay_gateway;

-- Opens the blocker at a step, passing at once over steps that reach nobody.
CREATE FUNCTION climb(b blockers, from_step integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    wait interval;
begin
    -- Its cards say who has it, and who is next.
    perform redraw(null, b.id);
    b.step := from_step - 1;
    while wait is null loop
        b.step := b.step + 1;
        b.round := b.round + 1;
        wait := tell_step(b);
    end loop;
    update blockers
    set status = 'open', held = null, step = b.step, round = b.round, due_at = clock() + wait,
        wants_advice = has_advice()
    where id = b.id;
end $$;

-- A muted blocker is snoozed until its window ends, and then starts its chain afresh.
CREATE FUNCTION climb_unless_muted(b blockers, from_step integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    window_end timestamptz := muted_until(b);
begin
    if window_end is null then
        perform climb(b, from_step);
        return;
    end if;
    update blockers set status = 'snoozed', held = 'muted', due_at = window_end where id = b.id;
    insert into blocker_events (blocker_id, kind, person_id, until)
    select b.id, 'mute', current_person(), window_end
    where not exists (select from blocker_events where blocker_id = b.id and until = window_end);
    perform withdraw(null, b.id);
end $$;

CREATE FUNCTION default_wait() RETURNS interval
    LANGUAGE sql IMMUTABLE
    RETURN '00:15:00'::interval;

-- Those of a digest's proposals that its reader can still decide.
CREATE FUNCTION digested_proposals(delivery text) RETURNS SETOF jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT to_jsonb(p.*) AS to_jsonb
    FROM (deliveries d
      JOIN proposals p USING (version_id))
   WHERE (((digested_proposals.delivery = d.id) OR (digested_proposals.delivery = d.carried_by)) AND (p.status = 'pending'::text) AND (NOT p.expired) AND may_decide(d.person_id, d.version_id))
   ORDER BY d.version_id;
END;
GRANT ALL ON FUNCTION digested_proposals(delivery text) TO scrubjay_worker;

-- Holds the blocker, so that two clicks make one lesson.
CREATE FUNCTION draft_lesson(wanted text) RETURNS TABLE(scope text, text text)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    b blockers := lock_blocker(wanted, current_person());
    fix text := nullif(concat_ws(': ', b.resolved_option, b.resolved_note), '');
begin
    if fix is null or not shown_to(b, current_person()) then
        perform refuse(409, 'There is no fix here to turn into a lesson.');
    elsif b.lesson_id is not null then
        perform refuse(409, 'This fix has already been proposed as a lesson.');
    end if;
    return query select
        coalesce((select name from scopes where id = b.scope_id), 'system'),
        format('When %s reports "%s", the fix is: %s',
               coalesce((select name from agents where id = b.agent_id), 'Scrubjay'), b.summary, fix);
end $$;
GRANT ALL ON FUNCTION draft_lesson(wanted text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION draft_lesson(wanted text) TO scrubjay_operator;

-- Takes up to `most` due steps and silent heartbeats, and returns how many.
CREATE FUNCTION escalate_due(most integer) RETURNS integer
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    b blockers;
    silent heartbeats;
    taken integer := 0;
begin
    for silent in select * from heartbeats where due_at <= clock()
                  order by due_at limit most for no key update skip locked loop
        perform report_silence(silent);
        taken := taken + 1;
    end loop;
    for b in select * from blockers where due_at <= clock()
             order by due_at limit most for no key update skip locked loop
        -- When the last step reached nobody, any route of the chain may be the first to recover.
        perform climb_unless_muted(b, case when b.status = 'open' and b.held is null and heard(b)
                                           then b.step + 1 else 0 end);
        taken := taken + 1;
    end loop;
    return taken;
end $$;
GRANT ALL ON FUNCTION escalate_due(most integer) TO scrubjay_worker;

-- Only a version that is in use has passages.
CREATE FUNCTION has_advice() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM (versions v JOIN passages ON ((passages.version_id = v.id))) WHERE ((v.kind = ANY (ARRAY['procedure'::text, 'lesson'::text])) AND ((v.valid_until <= clock()) IS NOT TRUE))));

-- Whether its present step has reached anyone, or is about to. Only the last step can fail at that.
CREATE FUNCTION heard(b blockers) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM deliveries WHERE ((deliveries.blocker_id = (heard.b).id) AND (deliveries.round = (heard.b).round) AND (deliveries.status = ANY (ARRAY['pending'::text, 'sent'::text])))));

CREATE FUNCTION heartbeat_json(h heartbeats, with_token boolean) RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN (to_jsonb(h) || jsonb_build_object('agent', (SELECT agents.name FROM agents WHERE (agents.id = (heartbeat_json.h).agent_id)), 'period', EXTRACT(epoch FROM (h).period), 'grace', EXTRACT(epoch FROM (h).grace), 'ping_token', CASE WHEN with_token THEN (h).ping_token ELSE NULL::text END));

-- Chat cards are redrawn, and a PagerDuty incident is closed.
CREATE FUNCTION is_kept_current(route text, address text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (is_chat(route) OR ((route = 'apprise'::text) AND starts_with(lower(address), 'pagerduty://'::text)));

-- A beat that waited in a spool neither overrides a newer one nor proves that the job lives now.
-- `given` holds columns of `heartbeats`. The beat of a run that failed resolves nothing.
CREATE FUNCTION keep_beat(agent bigint, given jsonb) RETURNS heartbeats
    LANGUAGE plpgsql
    AS $$
declare
    told heartbeats := jsonb_populate_record(null::heartbeats, given);
    was text := (select state from heartbeats where (agent_id, name) = (agent, told.name));
begin
    insert into heartbeats as h (agent_id, name, beat_at, period, due_at, cron, time_zone, grace, state)
    values (agent, told.name, told.beat_at, told.period, told.due_at, told.cron, told.time_zone,
            told.grace, told.state)
    on conflict (agent_id, name) do update
    set beat_at = coalesce(told.beat_at, h.beat_at), period = told.period, due_at = told.due_at,
        cron = told.cron, time_zone = told.time_zone, grace = told.grace,
        state = coalesce(nullif(told.state, 'new'), h.state)
    where (h.beat_at > told.beat_at) is not true;
    if found and told.state = 'up' and told.due_at > clock() then
        perform recover(agent, 'heartbeat:' || told.name, case
            when was = 'silent' then 'The heartbeat came back.' else 'The job''s next run succeeded.' end);
    end if;
    return (select h from heartbeats as h where (agent_id, name) = (agent, told.name));
end $$;

-- An agent acts for itself; a person or the operator names the agent.
CREATE FUNCTION keeper_of_heartbeats(wanted text) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN CASE WHEN (wanted IS NULL) THEN require_agent() ELSE (agent_to_set_up(wanted)).id END;

-- When a waiting proposal runs out, if that is after the given time.
CREATE FUNCTION lapses_at(version bigint, after timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN (SELECT versions.valid_until FROM versions WHERE ((versions.id = lapses_at.version) AND (versions.valid_until > lapses_at.after) AND (NOT (EXISTS (SELECT FROM decisions WHERE (decisions.version_id = lapses_at.version))))));

CREATE FUNCTION link_locale(token text) RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN locale_of(linked_delivery(token));
GRANT ALL ON FUNCTION link_locale(token text) TO scrubjay_api;

CREATE FUNCTION linked_blockers(token text, chosen text DEFAULT NULL::text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    d deliveries := linked_delivery(token);
begin
    return coalesce((select jsonb_build_array(story(b, shown_in(b, d), d.person_id)) from blockers as b
                     where id = chosen and id in (
                         select blocker_id from deliveries where id = d.id or carried_by = d.id)),
                    blockers_in(d));
end $$;
GRANT ALL ON FUNCTION linked_blockers(token text, chosen text) TO scrubjay_api;

-- A link in an email acts for the one person it was sent to, on what it told of, for a week.
CREATE FUNCTION linked_delivery(token text) RETURNS deliveries
    LANGUAGE plpgsql STABLE
    AS $$
declare
    d deliveries;
begin
    select deliveries.* into d from deliveries join routes using (person_id, route, address)
    where link_token = token and blocker_id is not null and attempts > 0
      and coalesce(sent_at, created_at) > clock() - interval '7 days';
    if not found then
        perform refuse(404, 'This link has expired or is not valid.');
    end if;
    return d;
end $$;

-- The URL is shown only to those who could replace it.
CREATE FUNCTION list_heartbeats() RETURNS SETOF jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 WITH tended AS MATERIALIZED (
          SELECT a.id,
             a.name,
             may_set_up(a.*) AS theirs
            FROM agents a
           WHERE ((a.id IN ( SELECT heartbeats.agent_id
                    FROM heartbeats)) AND may_tend(a.*))
         )
  SELECT heartbeat_json(h.*, tended.theirs) AS heartbeat_json
    FROM (tended
      JOIN heartbeats h ON ((h.agent_id = tended.id)))
   ORDER BY tended.name, h.name;
END;
GRANT ALL ON FUNCTION list_heartbeats() TO scrubjay_gateway;
GRANT ALL ON FUNCTION list_heartbeats() TO scrubjay_operator;

CREATE FUNCTION list_mutes() RETURNS TABLE(agent text, heartbeat text, until timestamp with time zone)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT a.name,
     mutes.heartbeat,
     mutes.until
    FROM (mutes
      JOIN agents a ON ((a.id = mutes.agent_id)))
   WHERE ((mutes.until > clock()) AND may_tend(a.*))
   ORDER BY a.name, mutes.heartbeat NULLS FIRST;
END;
GRANT ALL ON FUNCTION list_mutes() TO scrubjay_gateway;
GRANT ALL ON FUNCTION list_mutes() TO scrubjay_operator;

CREATE FUNCTION lock_blocker(wanted text, person bigint) RETURNS blockers
    LANGUAGE plpgsql
    AS $$
declare
    b blockers;
begin
    select * into b from blockers where id = wanted for no key update;
    if not found or not may_act(b, person) then
        perform refuse(404, 'There is no such blocker, or you are not in its chain.');
    end if;
    return b;
end $$;

CREATE FUNCTION lock_pinged(token text) RETURNS heartbeats
    LANGUAGE plpgsql
    AS $$
declare
    h heartbeats;
begin
    select * into h from heartbeats where ping_token = token for no key update;
    if not found then
        perform refuse(404, 'No heartbeat has this URL. It may have been replaced or stopped.');
    end if;
    return h;
end $$;

-- Its owner, its holder, its chain and the admins, and whoever stands in for one of them now.
CREATE FUNCTION may_act(b blockers, person bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
declare
    named bigint[];
begin
    if not exists (select from memberships where person_id = person and membership <> 'gone') then
        return false;
    elsif person in (b.owner_id, b.holder_id) then
        return true;
    end if;
    named := array[b.owner_id, b.holder_id] || people_in_chain(b.agent_id, b.scope_id)
             || array(select person_id from admins);
    return (person = any(named)) is true or exists (
        select from people where id = any(named) and is_away(people) and on_duty(id) = person);
end $$;

-- `move` holds `verb` (acknowledge, snooze, reassign, resolve or note) and what that verb needs.
CREATE FUNCTION move_blocker(wanted text, person bigint, move jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
declare
    b blockers := lock_blocker(wanted, person);
    verb text := move ->> 'verb';
    pause interval := (move ->> 'seconds')::integer * interval '1 second';
    heir bigint := (move ->> 'person')::bigint;
    way text := b.options[(move ->> 'option')::integer + 1];
    words text := nullif(btrim(move ->> 'note', E' \t\r\n'), '');
begin
    if verb = 'note' then
        if words is null then
            perform refuse(400, 'The note is empty.');
        elsif (select count(note) from blocker_events where blocker_id = b.id) >= 50 then
            perform refuse(409, 'A blocker takes at most 50 notes.');
        end if;
        insert into blocker_events (blocker_id, kind, person_id, note)
        values (b.id, verb, person, words);
        perform redraw(null, b.id);
        return blocker_json(b, shown_to(b, person));
    elsif b.status = 'resolved' then
        perform refuse(409, concat('This was already resolved', ' by ' || name_of(b.holder_id), '.'));
    end if;
    -- Before the move, which may itself owe a ping.
    perform withdraw(null, b.id);
    case verb
    when 'acknowledge' then
        update blockers
        set status = 'acknowledged', holder_id = person, due_at = clock() + interval '4 hours'
        where id = b.id;
    when 'snooze' then
        if (pause between '1 second' and '7 days') is not true then
            perform refuse(400, 'A snooze needs an end, at most seven days away.');
        end if;
        update blockers set status = 'snoozed', holder_id = person, due_at = clock() + pause
        where id = b.id;
    when 'reassign' then
        if not exists (select from routes where person_id = heir and is_member(heir)) then
            perform refuse(400, 'A blocker can only go to a member of the team whom I can reach.');
        end if;
        update blockers set owner_id = heir, holder_id = heir where id = b.id returning * into b;
        perform climb(b, 0);
    when 'resolve' then
        if move ->> 'option' is not null and way is null then
            perform refuse(400, 'The blocker has no such way out.');
        end if;
        update blockers
        set status = 'resolved', holder_id = person, due_at = null, resolved_at = clock(),
            resolved_option = way, resolved_note = words
        where id = b.id;
    end case;
    update blockers set held = null where id = wanted returning * into b;
    insert into blocker_events (blocker_id, kind, person_id, holder_id, until)
    values (b.id, verb, person, b.holder_id, case when b.status <> 'open' then b.due_at end);
    insert into audit_log (actor, action, detail)
    values (name_of(person), 'blocker.' || verb, jsonb_build_object('id', b.id));
    return blocker_json(b, shown_to(b, person));
end $$;

-- A drill is never muted, or it would prove nothing.
CREATE FUNCTION muted_until(b blockers) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN (SELECT max(mutes.until) AS max FROM mutes WHERE ((mutes.agent_id = (muted_until.b).agent_id) AND (mutes.until > clock()) AND (NOT starts_with((muted_until.b).key, 'drill:'::text)) AND ((mutes.heartbeat IS NULL) OR ((muted_until.b).key = ('heartbeat:'::text || mutes.heartbeat)))));

-- Unresolved blockers that the person owns, holds or was told of, those nobody has taken first.
CREATE FUNCTION my_blockers() RETURNS SETOF jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 WITH told AS MATERIALIZED (
          SELECT b.*::blockers AS b,
             me.me
            FROM blockers b,
             current_person() me(me)
           WHERE ((b.status <> 'resolved'::text) AND (((me.me = b.owner_id) OR (me.me = b.holder_id)) OR (b.id IN ( SELECT deliveries.blocker_id
                    FROM deliveries
                   WHERE (deliveries.person_id = me.me)))))
         )
  SELECT blocker_json(told.b, shown_to(told.b, told.me)) AS blocker_json
    FROM told
   WHERE may_act(told.b, told.me)
   ORDER BY ((told.b).status <> 'open'::text), (NOT (told.b).urgent), (told.b).raised_at;
END;
GRANT ALL ON FUNCTION my_blockers() TO scrubjay_gateway;
GRANT ALL ON FUNCTION my_blockers() TO scrubjay_operator;

CREATE FUNCTION note_lesson(wanted text, memory text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 UPDATE blockers SET lesson_id = note_lesson.memory
   WHERE (blockers.id = ( SELECT (lock_blocker(note_lesson.wanted, current_person())).id AS id));
 SELECT redraw(NULL::bigint, wanted) AS redraw;
END;
GRANT ALL ON FUNCTION note_lesson(wanted text, memory text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION note_lesson(wanted text, memory text) TO scrubjay_operator;

-- The person, or while they are away their stand-in. Null when nobody covers.
CREATE FUNCTION on_duty(person bigint) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN on_duty_at(person, clock());

-- With `restate`, a repeat's summary replaces the earlier one.
CREATE FUNCTION open_blocker(agent bigint, scope bigint, given jsonb) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
    told blockers := jsonb_populate_record(null::blockers, given);
    b blockers;
begin
    told.owner_id := coalesce((select owner_id from agents where id = agent),
                              (select min(person_id) from admins));
    perform pg_advisory_xact_lock(hashtext('blocker'), hashtext(told.key));
    select * into b from blockers where key = told.key and agent_id is not distinct from agent
    order by resolved_at desc nulls first, raised_at desc limit 1 for no key update;
    if b.status <> 'resolved' then
        update blockers
        set count = count + 1, repeated_at = clock(), urgent = urgent or told.urgent is true,
            summary = case when (given ->> 'restate')::boolean then told.summary else summary end,
            detail = case when (given ->> 'restate')::boolean then told.detail
                          else coalesce(told.detail, detail) end,
            -- Never replaced, since buttons already sent point into the list.
            options = coalesce(nullif(options, '{}'), told.options, '{}'),
            due_at = case when held = 'flapping' and told.urgent and not urgent then clock()
                          else due_at end
        where id = b.id;
        if told.urgent and not b.urgent then
            update deliveries set due_at = least(due_at, clock())
            where blocker_id = b.id and due_at is not null and attempts = 0;
        end if;
        -- Later, so that a tight loop of repeats costs one edit.
        perform redraw(null, b.id, '30 seconds');
        return b.id;
    end if;

    -- Only what somebody has heard of today can come back unannounced, and not if it got worse.
    if agent is not null and b.holder_id is null and b.resolved_at > clock() - interval '90 minutes'
       and b.scope_id is not distinct from scope and (b.urgent or told.urgent is not true)
       and exists (select from deliveries where blocker_id = b.id and not all_clear
                   and sent_at > clock() - interval '1 day')
    then
        perform relapse(b, told);
        return b.id;
    end if;

    insert into blockers (agent_id, owner_id, scope_id, key, summary, detail, options, urgent,
                          written_down, holder_id, previous_id, due_at)
    values (agent, told.owner_id, scope, told.key, told.summary, told.detail,
            coalesce(told.options, '{}'), told.urgent is true, told.written_down is true,
            case when told.written_down then told.owner_id end, b.id, clock())
    returning * into b;
    perform climb_unless_muted(b, 0);
    -- What cannot be redrawn waits for the memory's advice, but no longer than this.
    update deliveries set due_at = clock() + interval '1 second'
    where blocker_id = b.id and due_at = clock() and not is_chat(route) and with_content
      and agent is not null and (select wants_advice and not urgent from blockers where id = b.id);
    return b.id;
end $$;

-- Past ten pings in a minute the rest wait for a digest: briefly at first, then a minute apart.
CREATE FUNCTION owe_ping(b blockers, person bigint, by_route text, to_address text, content boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    due timestamptz := case when b.urgent then clock() else awake_at(person) end;
    recent integer;
    digests integer;
begin
    select count(*), count(*) filter (where digest and status = 'sent') into recent, digests
    from (
        select digest, status from deliveries
        where (route, address) = (by_route, to_address) and blocker_id is not null
          and person_id is not distinct from person
          and created_at > case when due > clock() then clock() - interval '12 hours'
                                else clock() - interval '1 minute' end
        order by created_at desc limit 10) as latest;
    insert into deliveries (blocker_id, round, person_id, route, address, with_content, digest,
                            due_at)
    values (b.id, b.round, person, by_route, to_address, content, recent = 10,
            greatest(due, clock() + interval '1 second' * case
                when recent < 10 then 0 when digests = 0 or b.urgent then 10 else 60 end));
end $$;

CREATE FUNCTION own_blocker(wanted text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    b blockers;
begin
    select * into b from blockers where id = wanted and agent_id = require_agent();
    if not found then
        perform require_agent(), refuse(404, 'This agent has no such blocker.');
    end if;
    return blocker_json(b, shown_to_its_agent(b)) || jsonb_build_object('deliveries', array(
        select jsonb_build_object('person', people.name, 'route', route, 'status', status,
                                  'attempts', attempts, 'sent_at', sent_at, 'error', error,
                                  'digest', digest)
        from (select * from deliveries where blocker_id = b.id
              order by round desc, created_at desc limit 100) as latest
        left join people on people.id = person_id order by round, latest.created_at));
end $$;
GRANT ALL ON FUNCTION own_blocker(wanted text) TO scrubjay_api;

-- The unresolved first, then the newest.
CREATE FUNCTION own_blockers(states text[], most integer, skipped integer) RETURNS SETOF jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT own_blocker(page.id) AS own_blocker
    FROM ( SELECT blockers.id
            FROM blockers
           WHERE ((blockers.agent_id = ( SELECT require_agent() AS require_agent)) AND ((own_blockers.states = '{}'::text[]) OR (blockers.status = ANY (own_blockers.states))))
           ORDER BY (blockers.status = 'resolved'::text), blockers.raised_at DESC, blockers.id
          OFFSET own_blockers.skipped
          LIMIT own_blockers.most) page;
END;
GRANT ALL ON FUNCTION own_blockers(states text[], most integer, skipped integer) TO scrubjay_api;

-- Only `move_blocker` resolves in a person's name. Whatever they do but allow, is a denial.
CREATE FUNCTION permission_answered() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
declare
    allows boolean := new.resolved_option is not distinct from 'Allow once';
    via text;
begin
    update permissions set allowed = allows where blocker_id = new.id;
    if not found then
        return null;
    elsif allows then
        if new.detail is null then
            perform refuse(409, 'The call was erased, so it cannot be allowed.');
        end if;
        via := case when session_user = 'scrubjay_api' then 'link' else deciding_via() end;
    end if;
    insert into audit_log (actor, action, detail)
    values (name_of(new.holder_id), case when allows then 'permission.allowed' else 'permission.denied' end,
            jsonb_strip_nulls(jsonb_build_object('id', new.id, 'via', via)));
    return null;
end $$;

CREATE FUNCTION permission_json(wanted text) RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN (SELECT jsonb_build_object('allowed', permissions.allowed, 'waits_until', permissions.waits_until, 'heard_at', permissions.heard_at) AS jsonb_build_object FROM permissions WHERE (permissions.blocker_id = permission_json.wanted));

-- `status` is the run's exit status, or null for a failure that has none.
CREATE FUNCTION ping_end(token text, due timestamp with time zone, status integer, output text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    h heartbeats := lock_pinged(token);
begin
    perform keep_beat(h.agent_id, to_jsonb(h) || jsonb_build_object(
        'beat_at', greatest(clock(), h.beat_at), 'due_at', due,
        'state', case when status = 0 then 'up' else 'failed' end));
    if status is distinct from 0 then
        perform open_blocker(h.agent_id, null, jsonb_build_object(
            'key', 'heartbeat:' || h.name, 'restate', true,
            'summary', case when status is null then format('The job "%s" reported a failure.', h.name)
                            else format('The job "%s" failed with exit code %s.', h.name, status) end,
            'detail', case when not buried('blocker', output) then output end));
    end if;
end $$;
GRANT ALL ON FUNCTION ping_end(token text, due timestamp with time zone, status integer, output text) TO scrubjay_api;

-- A run that has started must end within the grace.
CREATE FUNCTION ping_start(token text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    h heartbeats := lock_pinged(token);
begin
    update heartbeats set state = 'running', due_at = least(due_at, clock() + grace)
    where ping_token = token;
end $$;
GRANT ALL ON FUNCTION ping_start(token text) TO scrubjay_api;

CREATE FUNCTION pinged_heartbeat(token text) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN heartbeat_json(lock_pinged(token), false);
GRANT ALL ON FUNCTION pinged_heartbeat(token text) TO scrubjay_api;

CREATE FUNCTION raise_blocker(scope_name text, given jsonb) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent bigint := require_agent();
    scope bigint := (select id from current_roles() join scopes on id = scope_id
                     where name = scope_name);
    report text := given ->> 'report_id';
    raised text;
begin
    perform pg_advisory_xact_lock(hashtext('report'), hashtext(report));
    select blocker_id into raised from blocker_reports where (agent_id, id) = (agent, report);
    if found then
        return raised;
    end if;
    if (given ->> 'written_down')::boolean then
        -- A scope it has lost is no reason to turn a blocker away: losing it may be the blocker.
        -- A note's words then go to the owner alone.
        scope := coalesce(scope, (select min(scopes.id) from scopes
                                  join agents on owner_id = person_id where agents.id = agent));
        given := given || jsonb_build_object('key', concat(given ->> 'key', ':', scope));
    end if;
    -- An agent that repeats erased words is still stuck.
    if buried('blocker', given ->> 'summary') then
        given := given - '{detail, options}'::text[] || '{"summary": "(erased)"}';
    elsif buried('blocker', given ->> 'detail') then
        given := given - 'detail';
    end if;
    raised := open_blocker(agent, scope, given);
    insert into blocker_reports select agent, report, raised where report is not null;
    return raised;
end $$;
GRANT ALL ON FUNCTION raise_blocker(scope_name text, given jsonb) TO scrubjay_api;

-- As `clear_blocker`, and says so wherever the last word was that it is stuck. Returns its id.
CREATE FUNCTION recover(agent bigint, wanted_key text, note text) RETURNS text
    LANGUAGE plpgsql
    AS $$
declare
    cleared text;
begin
    select id into cleared from blockers
    where agent_id = agent and key = wanted_key and status <> 'resolved' for no key update;
    if found then
        perform clear_blocker(agent, wanted_key, note);
        insert into deliveries (blocker_id, person_id, route, address, with_content, digest,
                                all_clear, due_at)
        select cleared, person_id, route, address, with_content, digest, true,
               awake_at(person_id) + case when digest then interval '10 seconds' else '0' end
        from (select distinct on (person_id, route, address) * from deliveries
              where blocker_id = cleared and not is_kept_current(route, address)
                and (status = 'sent' or status = 'pending' and leased_until is not null)
              order by person_id, route, address, created_at desc, all_clear desc) as latest
        where not all_clear;
    end if;
    return cleared;
end $$;

-- An unresolved blocker's card shows the fixes of all its earlier occurrences.
CREATE FUNCTION redraw_recurrence() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    perform redraw(null, id) from blockers
    where key = new.key and agent_id is not distinct from new.agent_id and status <> 'resolved';
    return null;
end $$;

-- Reopens a blocker that recovered a short while ago, and pings nobody. Whoever had it has it
-- again. Otherwise it climbs if it lasts 15 minutes and a quarter longer than it did the last time.
CREATE FUNCTION relapse(b blockers, told blockers) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    taken blocker_events;
    lasted interval := b.resolved_at - coalesce(
        (select max(at) from blocker_events where blocker_id = b.id and kind = 'relapse'), b.raised_at);
begin
    select * into taken from blocker_events where blocker_id = b.id and holder_id is not null
    order by id desc limit 1;
    update blockers
    set summary = told.summary, detail = told.detail, count = count + 1, repeated_at = clock(),
        options = coalesce(nullif(options, '{}'), told.options, '{}'), urgent = told.urgent is true,
        resolved_at = null, resolved_note = null, holder_id = taken.holder_id,
        owner_id = case when is_member(owner_id) then owner_id else told.owner_id end,
        status = case when (taken.until > clock()) is not true then 'open'
                      when taken.kind = 'snooze' then 'snoozed' else 'acknowledged' end,
        held = case when (taken.until > clock()) is not true then 'flapping' end,
        due_at = case when taken.until > clock() then taken.until
                      when told.urgent then clock() + interval '5 minutes'
                      else clock() + greatest(default_wait(), 1.25 * least(lasted, '1 hour')) end
    where id = b.id;
    insert into blocker_events (blocker_id, kind) values (b.id, 'relapse');
    perform withdraw(null, b.id);
end $$;

-- A ping that waits for the morning must not outwait quiet hours that have since been changed.
CREATE FUNCTION release_pings() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    update deliveries set due_at = awake_at(new.id)
    where person_id = new.id and blocker_id is not null and status = 'pending' and attempts = 0
      and due_at > awake_at(new.id) + interval '1 minute';
    return null;
end $$;

CREATE FUNCTION replace_ping_token(wanted text, heartbeat text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent bigint := keeper_of_heartbeats(wanted);
    h heartbeats;
begin
    update heartbeats set ping_token = default where (agent_id, name) = (agent, heartbeat)
    returning * into h;
    if not found then
        perform refuse(404, 'This agent has no such heartbeat.');
    end if;
    perform audit('heartbeat.new_url', jsonb_build_object('agent_id', agent, 'name', heartbeat));
    return heartbeat_json(h, true);
end $$;
GRANT ALL ON FUNCTION replace_ping_token(wanted text, heartbeat text) TO scrubjay_api;
GRANT ALL ON FUNCTION replace_ping_token(wanted text, heartbeat text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION replace_ping_token(wanted text, heartbeat text) TO scrubjay_operator;

-- Silence after a failure adds to that blocker, and leaves its words as they are.
CREATE FUNCTION report_silence(h heartbeats) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    topic text := 'heartbeat:' || h.name;
    unresolved text := (select id from blockers
                        where agent_id = h.agent_id and key = topic and status <> 'resolved');
begin
    perform open_blocker(h.agent_id, null, jsonb_build_object(
        'key', topic,
        'summary', case
            when h.state = 'running' then format('The job "%s" started, and has not finished in time.', h.name)
            when h.beat_at is null then format('The heartbeat "%s" has never come.', h.name)
            else format('The heartbeat "%s" has stopped. The last one came at %s UTC.', h.name,
                        to_char(h.beat_at at time zone 'UTC', 'YYYY-MM-DD HH24:MI')) end,
        'detail', case when unresolved is null then
            'If the job has been retired, say "heartbeats" to the bot and stop it there, '
            'or run `scrubjay heartbeat stop` on the server.' end));
    insert into blocker_events (blocker_id, kind)
    select unresolved, 'silence' where unresolved is not null and h.state <> 'silent';
    -- Looked at again, so that resolving it without reviving the job does not end the matter.
    update heartbeats set state = 'silent', due_at = clock() + greatest(period, interval '1 hour')
    where (agent_id, name) = (h.agent_id, h.name);
end $$;

-- Scrubjay's own trouble takes the same way as any other, straight to the admins.
CREATE FUNCTION report_trouble(topic text, summary text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT open_blocker(NULL::bigint, NULL::bigint, jsonb_build_object('key', topic, 'summary', summary)) AS open_blocker;
END;
GRANT ALL ON FUNCTION report_trouble(topic text, summary text) TO scrubjay_worker;
GRANT ALL ON FUNCTION report_trouble(topic text, summary text) TO scrubjay_gateway;

-- An agent can say that the cause is gone. It cannot choose a way out.
CREATE FUNCTION resolve_own(wanted_key text, note text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent bigint := require_agent();
    words text := case when not buried('blocker', note) then note end;
    withdrawn text := withdraw_permissions(agent, wanted_key, 'infinity', words);
begin
    return coalesce(recover(agent, wanted_key, words), withdrawn);
end $$;
GRANT ALL ON FUNCTION resolve_own(wanted_key text, note text) TO scrubjay_api;

-- Whether the last blocker to go this way, if there was one, arrived.
CREATE FUNCTION route_works(by_route text, to_address text) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((SELECT deliveries.status FROM deliveries WHERE (((deliveries.route = route_works.by_route) AND (deliveries.address = route_works.to_address)) AND (deliveries.blocker_id IS NOT NULL) AND (deliveries.status = ANY (ARRAY['sent'::text, 'failed'::text]))) ORDER BY deliveries.created_at DESC LIMIT 1) IS DISTINCT FROM 'failed'::text);

CREATE FUNCTION set_heartbeat(wanted text, given jsonb) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    h heartbeats := keep_beat((agent_to_set_up(wanted)).id, given || '{"state": "new", "beat_at": null}');
begin
    perform audit('heartbeat.set', jsonb_build_object('agent_id', h.agent_id, 'name', h.name));
    return heartbeat_json(h, true);
end $$;
GRANT ALL ON FUNCTION set_heartbeat(wanted text, given jsonb) TO scrubjay_gateway;
GRANT ALL ON FUNCTION set_heartbeat(wanted text, given jsonb) TO scrubjay_operator;

-- Mutes an agent, or one of its heartbeats. A null `window_end` ends the window now.
CREATE FUNCTION set_mute(wanted text, job text, window_end timestamp with time zone) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent bigint := (tended_agent(wanted)).id;
    b blockers;
begin
    if window_end is null then
        delete from mutes where agent_id = agent and (job is null or heartbeat = job) and until > clock();
        if not found then
            perform refuse(409, format('%s has no maintenance window of its own.', coalesce(job, wanted)));
        end if;
    elsif window_end <= clock() or window_end > clock() + interval '31 days' then
        perform refuse(400, 'A maintenance window must end in the future, within 31 days.');
    elsif job is not null and not exists (select from heartbeats where (agent_id, name) = (agent, job)) then
        perform refuse(404, 'This agent has no such heartbeat.');
    else
        insert into mutes values (agent, job, window_end)
        on conflict (agent_id, heartbeat) do update set until = window_end;
        perform add_errand(jsonb_build_object(
            'kind', 'muted', 'to_id', owner_id, 'personal', true,
            'facts', jsonb_build_object('name', coalesce(job, wanted), 'until', window_end)))
        from agents where id = agent and owner_id <> current_person();
    end if;
    for b in select * from blockers as muted
             where agent_id = agent and (held = 'muted' or status = 'open' and muted_until(muted) is not null)
             order by id for no key update loop
        perform climb_unless_muted(b, 0);
    end loop;
end $$;
GRANT ALL ON FUNCTION set_mute(wanted text, job text, window_end timestamp with time zone) TO scrubjay_gateway;
GRANT ALL ON FUNCTION set_mute(wanted text, job text, window_end timestamp with time zone) TO scrubjay_operator;

-- Owes the person a card of it, on the platform they are using.
CREATE FUNCTION show_blocker(wanted text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 INSERT INTO deliveries (blocker_id, person_id, route, address, due_at)  SELECT (lock_blocker(show_blocker.wanted, current_person())).id AS id,
             routes.person_id,
             routes.route,
             routes.address,
             clock() AS clock
            FROM routes
           WHERE ((routes.person_id = current_person()) AND (routes.route = setting('platform'::text)))
          LIMIT 1;
END;
GRANT ALL ON FUNCTION show_blocker(wanted text) TO scrubjay_gateway;

-- The words of a note stay within the note's scope, whoever is told that there is one.
CREATE FUNCTION shown_to(b blockers, person bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
begin
    if not may_act(b, person) then
        return false;
    elsif not b.written_down then
        return true;
    end if;
    return holds(person, b.scope_id, 'reader')
           or exists (select from scopes where id = b.scope_id and person_id = person);
end $$;

CREATE FUNCTION start_drill(agent bigint) RETURNS text
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN open_blocker(agent, NULL::bigint, jsonb_build_object('key', ('drill:'::text || new_id()), 'summary', 'This is a drill: nothing is stuck. Resolve it to show that it reached you.'));
GRANT ALL ON FUNCTION start_drill(agent bigint) TO scrubjay_operator;

CREATE FUNCTION stop_heartbeat(wanted text, job text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent bigint := keeper_of_heartbeats(wanted);
begin
    delete from heartbeats where (agent_id, name) = (agent, job);
    if not found then
        perform refuse(404, 'This agent has no such heartbeat.');
    end if;
    delete from mutes where (agent_id, heartbeat) = (agent, job);
    perform clear_blocker(agent, 'heartbeat:' || job, 'It is no longer expected.');
end $$;
GRANT ALL ON FUNCTION stop_heartbeat(wanted text, job text) TO scrubjay_api;
GRANT ALL ON FUNCTION stop_heartbeat(wanted text, job text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION stop_heartbeat(wanted text, job text) TO scrubjay_operator;

-- `reader` is null for a channel, which is shown no advice: nobody has checked who is in it.
CREATE FUNCTION story(b blockers, content boolean, reader bigint) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
declare
    told jsonb := blocker_json(b, content) || jsonb_build_object('timeline', timeline(b, content));
begin
    if b.status = 'resolved' then
        return told;
    end if;
    told := told || jsonb_build_object('held', b.held, 'told_next', told_next(b));
    if not content then
        return told;
    end if;
    return told || (
        with earlier as (select * from blockers
                         where key = b.key and agent_id is not distinct from b.agent_id and id <> b.id)
        select jsonb_build_object(
            'times_before', (select count(*) from earlier),
            -- Those with a person's fix first, since they are the ones to learn from.
            'earlier', array(
                select jsonb_build_object('raised_at', raised_at, 'by', name_of(holder_id), 'fix', fix)
                from (select * from earlier, nullif(concat_ws(': ', resolved_option, resolved_note), '') as fix
                      order by holder_id is null or fix is null, raised_at desc limit 3) as telling
                order by raised_at desc),
            'advice', (
                select to_jsonb(memory) from advice, lateral (
                    select * from in_use where version_id = advice.version_id) as memory
                where blocker_id = b.id and holds(reader, memory.scope_id, 'reader')
                order by score desc limit 1)));
end $$;

-- Newest first. One that is lost to a crash is asked for again at its chain's next step.
CREATE FUNCTION take_unadvised(most integer) RETURNS TABLE(id text, summary text, detail text)
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 UPDATE blockers SET wants_advice = false
   WHERE (blockers.id IN ( SELECT blockers_1.id
            FROM blockers blockers_1
           WHERE blockers_1.wants_advice
           ORDER BY blockers_1.raised_at DESC
          LIMIT take_unadvised.most
          FOR NO KEY UPDATE OF blockers_1 SKIP LOCKED))
   RETURNING blockers.id,
     blockers.summary,
     blockers.detail;
END;
GRANT ALL ON FUNCTION take_unadvised(most integer) TO scrubjay_worker;

-- Whether the person has this round's ping or is owed it, by a route that has not failed in it.
CREATE FUNCTION tell(b blockers, person bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
declare
    next_route routes;
begin
    if person is null then
        return false;
    end if;
    -- A ping still waiting, say for the morning, serves this round too, and so does its failure.
    update deliveries set round = b.round
    where blocker_id = b.id and person_id = person and status = 'pending' and failures = 0
      and round < b.round;
    if exists (select from deliveries where blocker_id = b.id and person_id = person
               and status in ('pending', 'sent') and round = b.round) then
        return true;
    end if;
    select * into next_route from routes as r
    where person_id = person and not exists (
        select from deliveries as d
        where blocker_id = b.id and round = b.round and d.person_id = person
          and d.status = 'failed' and (d.route, d.address) = (r.route, r.address))
    order by preference limit 1;
    if found then
        perform owe_ping(b, person, next_route.route, next_route.address, next_route.with_content);
        return true;
    end if;
    insert into deliveries (blocker_id, round, person_id, route, address, status, error)
    select b.id, b.round, person, 'none', '', 'failed', 'no route reaches this person'
    where not exists (
        select from deliveries
        where blocker_id = b.id and person_id = person and (round = b.round or route = 'none'));
    return false;
end $$;

-- Tells whom the blocker's present step names. Returns how long to wait, or null to move on.
CREATE FUNCTION tell_step(b blockers) RETURNS interval
    LANGUAGE plpgsql
    AS $$
declare
    named chain_steps;
    holder bigint := on_duty(b.holder_id);
    in_channel text;
    reached boolean;
begin
    if b.step = 0 then
        return case when tell(b, holder) then coalesce(
            (select wait from chain_of(b.agent_id, b.scope_id) as step
             where told_by(step, clock()) = holder order by position limit 1), default_wait()) end;
    end if;
    select * into named from chain_of(b.agent_id, b.scope_id) where position = b.step;
    if named.channel is not null then
        select status into in_channel from deliveries
        where blocker_id = b.id and round = b.round and person_id is null;
        if in_channel is null then
            perform owe_ping(b, null, named.platform, named.channel, named.with_content);
        end if;
        return case when in_channel is distinct from 'failed' then named.wait end;
    elsif b.step = 1 and told_by(named, clock()) = holder then
        -- Step 0 was their turn.
        return null;
    elsif found then
        return case when tell(b, told_by(named, clock())) then named.wait end;
    end if;

    select bool_or(tell(b, on_duty(person_id))) into reached from admins;
    if reached is not true then
        -- The last resort is everyone who has to do with it, away or not.
        select bool_or(tell(b, person_id)) into reached from (
            select unnest(people_in_chain(b.agent_id, b.scope_id)) as person_id
            union select person_id from admins union values (b.owner_id), (b.holder_id)) as anyone;
    end if;
    if reached is not true then
        return default_wait();
    end if;
    return least(interval '8 hours', default_wait() * 2 ^ least(
        10, b.step - 1 - (select count(*) from chain_of(b.agent_id, b.scope_id))));
end $$;

-- Its notes, and the last hundred of the other things that have happened to it.
CREATE FUNCTION timeline(b blockers, content boolean) RETURNS jsonb
    LANGUAGE sql STABLE
    RETURN to_jsonb(ARRAY(SELECT (to_jsonb(entry.*) - 'place'::text) FROM (SELECT (timeline.b).raised_at AS at, 'raise'::text AS kind, NULL::text AS person, NULL::text AS holder, NULL::timestamp with time zone AS until, NULL::text AS note, (0)::bigint AS place UNION ALL (SELECT happened.at, happened.kind, happened.name_of, happened.name_of_1 AS name_of, happened.until, happened."?column?", happened.id FROM (SELECT blocker_events.at, blocker_events.kind, name_of(blocker_events.person_id) AS name_of, name_of(blocker_events.holder_id) AS name_of, blocker_events.until, NULL::text AS "?column?", blocker_events.id FROM blocker_events WHERE ((blocker_events.blocker_id = (timeline.b).id) AND (blocker_events.kind <> 'note'::text)) UNION ALL SELECT COALESCE(deliveries.sent_at, clock()) AS "coalesce", 'tell'::text, COALESCE(name_of(deliveries.person_id), ((deliveries.route || '#'::text) || deliveries.address)) AS "coalesce", NULL::text, NULL::timestamp with time zone, NULL::text, CASE WHEN (deliveries.sent_at IS NULL) THEN ('1000000000000000'::numeric)::bigint ELSE (0)::bigint END AS "case" FROM deliveries WHERE ((deliveries.blocker_id = (timeline.b).id) AND (deliveries.round > 0) AND ((deliveries.status = 'sent'::text) OR ((deliveries.status = 'pending'::text) AND (deliveries.attempts > deliveries.failures))))) happened(at, kind, name_of, name_of_1, until, "?column?", id) ORDER BY happened.at DESC, happened.id DESC LIMIT 100) UNION ALL SELECT blocker_events.at, blocker_events.kind, name_of(blocker_events.person_id) AS name_of, NULL::text, NULL::timestamp with time zone, CASE WHEN timeline.content THEN blocker_events.note ELSE NULL::text END AS "case", blocker_events.id FROM blocker_events WHERE ((blocker_events.blocker_id = (timeline.b).id) AND (blocker_events.kind = 'note'::text))) entry ORDER BY entry.at, (entry.kind <> 'raise'::text), entry.place));

-- Whom the chain tells when the blocker next falls due, passing over steps that nobody covers.
-- Null for the admins.
CREATE FUNCTION told_next(b blockers) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
declare
    afresh boolean := b.status <> 'open' or b.held is not null or not heard(b);
    holder bigint := on_duty_at(b.holder_id, b.due_at);
begin
    if afresh and exists (select from routes where person_id = holder) then
        return name_of(holder);
    end if;
    return (select coalesce(name_of(person), step_name(step))
            from chain_of(b.agent_id, b.scope_id) as step, told_by(step, b.due_at) as person
            where (afresh or position > b.step) and (position = 1 and person = holder) is not true
              and (channel is not null or exists (select from routes where person_id = person))
            order by position limit 1);
end $$;

-- `erase_person` ends by giving each of the person's rows this name.
CREATE FUNCTION wipe_from_timelines() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    update blocker_events set note = null where person_id = new.id and note is not null;
    perform redraw(null, blocker_id) from (
        select blocker_id from blocker_events where new.id in (person_id, holder_id)
        union select blocker_id from deliveries where person_id = new.id and blocker_id is not null
    ) as naming;
    return null;
end $$;

CREATE FUNCTION withdraw_advice() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    perform redraw(null, blocker_id) from advice where version_id = new.version_id;
    return null;
end $$;

-- Closes a job's unanswered requests, but for those on which it waits beyond `moment`.
CREATE FUNCTION withdraw_permissions(agent bigint, job text, moment timestamp with time zone, note text) RETURNS text
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT min(recover(withdraw_permissions.agent, b.key, withdraw_permissions.note)) AS min
    FROM (permissions p
      JOIN blockers b ON ((b.id = p.blocker_id)))
   WHERE ((p.agent_id = withdraw_permissions.agent) AND (p.job_key = withdraw_permissions.job) AND (p.allowed IS NULL) AND (p.waits_until <= withdraw_permissions.moment) AND (b.status <> 'resolved'::text));
END;

CREATE FUNCTION within_reach(person bigint, working text[]) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM routes WHERE ((routes.person_id = within_reach.person) AND (routes.route = ANY (within_reach.working)) AND route_works(routes.route, routes.address))));


-- =================================================================================================
-- Rotations
-- =================================================================================================

-- People who take turns on call.
CREATE TABLE rotations (
    id bigint NOT NULL,
    name text NOT NULL,
    members bigint[] NOT NULL,
    starts timestamp without time zone NOT NULL,
    time_zone text NOT NULL,
    period interval NOT NULL,
    told_id bigint,
    CONSTRAINT rotations_members_check CHECK (((cardinality(members) >= 1) AND (cardinality(members) <= 25))),
    CONSTRAINT rotations_name_check CHECK (((length(name) >= 1) AND (length(name) <= 40))),
    CONSTRAINT rotations_period_check CHECK ((period > '00:00:00'::interval)),
    CONSTRAINT rotations_time_zone_check CHECK ((('2000-01-01 00:00:00+00'::timestamp with time zone AT TIME ZONE time_zone) > '-infinity'::timestamp without time zone))
);
ALTER TABLE rotations ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME rotations_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY rotations
    ADD CONSTRAINT rotations_name_key UNIQUE (name);
ALTER TABLE ONLY rotations
    ADD CONSTRAINT rotations_pkey PRIMARY KEY (id);
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE OF members, starts, time_zone, period ON rotations FOR EACH ROW EXECUTE FUNCTION audit_change();
ALTER TABLE ONLY rotations
    ADD CONSTRAINT rotations_told_id_fkey FOREIGN KEY (told_id) REFERENCES people(id);
CREATE POLICY managed ON rotations FOR SELECT TO scrubjay_operator USING (managing());
ALTER TABLE rotations ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON TABLE rotations TO scrubjay_operator;

-- Who is on call out of turn, and when. A swap is two of these.
CREATE TABLE overrides (
    id bigint NOT NULL,
    rotation_id bigint NOT NULL,
    person_id bigint NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    deal text NOT NULL,
    CONSTRAINT overrides_check CHECK ((ends_at > starts_at))
);
ALTER TABLE overrides ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME overrides_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY overrides
    ADD CONSTRAINT overrides_pkey PRIMARY KEY (id);
CREATE INDEX overrides_rotation_id_ends_at_idx ON overrides USING btree (rotation_id, ends_at);
CREATE TRIGGER audited AFTER INSERT OR DELETE OR UPDATE ON overrides FOR EACH ROW EXECUTE FUNCTION audit_change();
ALTER TABLE ONLY overrides
    ADD CONSTRAINT overrides_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE ONLY overrides
    ADD CONSTRAINT overrides_rotation_id_fkey FOREIGN KEY (rotation_id) REFERENCES rotations(id) ON DELETE CASCADE;
CREATE POLICY nobody ON overrides USING (false);
ALTER TABLE overrides ENABLE ROW LEVEL SECURITY;

CREATE FUNCTION add_override(r rotations, person bigint, first timestamp with time zone, last timestamp with time zone, in_deal text) RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    first := greatest(first, clock());
    if last <= first then
        perform refuse(400, 'Cover must end after it starts, and in the future.');
    elsif not exists (select from memberships where person_id = person and (
        membership = 'member' or membership = 'guest' and (managing() or person = any(r.members))))
    then
        perform refuse(400, 'Only a member of the team can cover.');
    elsif on_duty_at(person, first) is distinct from person then
        perform refuse(409, format('%s is away then.', name_of(person)));
    end if;
    insert into overrides (rotation_id, person_id, starts_at, ends_at, deal)
    values (r.id, person, first, last, in_deal);
    if first > clock() and person is distinct from current_person() then
        perform tell_of_shift(r, person, jsonb_build_object('from', first, 'until', last));
    end if;
end $$;

CREATE FUNCTION agent_to_set_up(wanted text) RETURNS agents
    LANGUAGE plpgsql STABLE
    AS $$
declare
    agent agents := tended_agent(wanted);
begin
    if not may_set_up(agent) then
        perform refuse(403, format('Only its owner, %s, or an admin may change that for %s.',
                                   name_of(agent.owner_id), agent.name));
    end if;
    return agent;
end $$;

-- With no name, those of every agent that the person tends.
CREATE FUNCTION agents_chains(wanted text) RETURNS SETOF jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT jsonb_build_object('agent_id', a.id, 'agent', a.name, 'editable', may_set_up(a.*), 'own', (EXISTS ( SELECT
            FROM chain_steps
           WHERE (chain_steps.agent_id = a.id))), 'steps', ARRAY( SELECT (to_jsonb(step.*) || jsonb_build_object('wait', EXTRACT(epoch FROM step.wait), 'with_content', (step.with_content IS TRUE), 'name', COALESCE(name_of(step.person_id), step_name(step.*)), 'now', name_of(NULLIF(told_by(step.*, clock()), step.person_id))))
            FROM chain_of(a.id, NULL::bigint) step(agent_id, scope_id, "position", person_id, platform, channel, with_content, wait, rotation_id)
           ORDER BY step."position")) AS jsonb_build_object
    FROM agents a
   WHERE
         CASE
             WHEN (agents_chains.wanted IS NULL) THEN may_tend(a.*)
             ELSE (a.id = (tended_agent(agents_chains.wanted)).id)
         END
   ORDER BY a.name;
END;
GRANT ALL ON FUNCTION agents_chains(wanted text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION agents_chains(wanted text) TO scrubjay_operator;

-- Tells whoever has come on call, and sends them what is unresolved, as one digest.
-- It compares who is on call with who was told, so leave and departures need no case of their own.
CREATE FUNCTION announce_shifts() RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    r rotations;
    person bigint;
    waiting text[];
begin
    for r in select * from rotations order by id for no key update skip locked loop
        person := on_call(r, clock());
        continue when person is not distinct from r.told_id;
        update rotations set told_id = person where id = r.id;
        if person is null then
            perform report_trouble('rotation:' || r.id, format(
                'Nobody is on call for %s: all of its people are away or have left. '
                'Chains pass over it until someone covers.', r.name));
            continue;
        end if;
        perform clear_trouble('rotation:' || r.id, 'Someone is on call again.');
        waiting := array(
            select id from blockers as b where status <> 'resolved' and held is distinct from 'muted'
            and r.id in (select rotation_id from chain_of(b.agent_id, b.scope_id)));
        perform tell_of_shift(r, person, jsonb_build_object(
            'until', (select ends_at from shifts(r) limit 1), 'open', cardinality(waiting)));
        insert into deliveries (blocker_id, person_id, route, address, with_content, digest, due_at)
        select blocker, person, route, address, with_content, true, awake_at(person)
        from unnest(waiting) as blocker,
             (select * from routes where person_id = person order by preference limit 1) as first;
    end loop;
end $$;
GRANT ALL ON FUNCTION announce_shifts() TO scrubjay_worker;

-- With no end, it lasts for the rest of the turn in which it starts.
CREATE FUNCTION cover(wanted text, person bigint, first timestamp with time zone, last timestamp with time zone) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    r rotations := rotation_to_cover(wanted);
begin
    perform add_override(r, person, first, coalesce(
        last, turn_start(r, turn_at(r, greatest(first, clock())) + 1)), new_id());
    perform announce_shifts();
end $$;
GRANT ALL ON FUNCTION cover(wanted text, person bigint, first timestamp with time zone, last timestamp with time zone) TO scrubjay_gateway;
GRANT ALL ON FUNCTION cover(wanted text, person bigint, first timestamp with time zone, last timestamp with time zone) TO scrubjay_operator;

-- With no override named, it takes back all that have not ended.
CREATE FUNCTION end_cover(wanted text, override bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    r rotations := rotation_to_cover(wanted);
    o overrides;
begin
    for o in delete from overrides where rotation_id = r.id and ends_at > clock()
        and (override is null or deal = (select deal from overrides where id = override)) returning *
    loop
        perform tell_of_shift(r, o.person_id, jsonb_build_object(
            'from', o.starts_at, 'until', o.ends_at, 'ended', true))
        where o.person_id is distinct from current_person();
    end loop;
    perform announce_shifts();
end $$;
GRANT ALL ON FUNCTION end_cover(wanted text, override bigint) TO scrubjay_gateway;
GRANT ALL ON FUNCTION end_cover(wanted text, override bigint) TO scrubjay_operator;

CREATE FUNCTION is_member(person bigint) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (EXISTS (SELECT FROM memberships WHERE ((memberships.person_id = is_member.person) AND (memberships.membership = 'member'::text))));

-- Whose duty it is, then who would be asked in their place.
CREATE FUNCTION line_up(r rotations, moment timestamp with time zone) RETURNS bigint[]
    LANGUAGE sql STABLE
    RETURN (SELECT ((ARRAY(SELECT overrides.person_id FROM overrides WHERE ((overrides.rotation_id = (line_up.r).id) AND (overrides.starts_at <= line_up.moment) AND (line_up.moment < overrides.ends_at)) ORDER BY overrides.id DESC LIMIT 1) || (line_up.r).members[(place.place + 1):]) || (line_up.r).members[:place.place]) FROM CAST(((turn_at(line_up.r, line_up.moment) % (cardinality((line_up.r).members))::bigint))::integer AS integer) place(place));

-- Members of the team see every rotation, and a guest those that they are in.
CREATE FUNCTION list_rotations() RETURNS SETOF jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT jsonb_build_object('id', r.id, 'name', r.name, 'time_zone', r.time_zone, 'editable', managing(), 'may_cover', may_cover(r.*), 'period', EXTRACT(epoch FROM r.period), 'turn_began', turn_start(r.*, turn.turn), 'members', ARRAY( SELECT jsonb_build_object('id', member.member, 'name', name_of(member.member)) AS jsonb_build_object
            FROM unnest((r.members[(place.place + 1):] || r.members[:place.place])) member(member)), 'shifts', ARRAY( SELECT jsonb_build_object('person', name_of(shifts.person_id), 'starts_at', shifts.starts_at, 'ends_at', shifts.ends_at) AS jsonb_build_object
            FROM shifts(r.*) shifts(person_id, starts_at, ends_at)), 'overrides', ARRAY( SELECT jsonb_build_object('person', name_of(overrides.person_id), 'starts_at', overrides.starts_at, 'ends_at', overrides.ends_at, 'id', overrides.id) AS jsonb_build_object
            FROM overrides
           WHERE ((overrides.rotation_id = r.id) AND (overrides.ends_at > clock()))
           ORDER BY overrides.starts_at, overrides.id)) AS jsonb_build_object
    FROM rotations r,
     LATERAL turn_at(r.*, clock()) turn(turn),
     LATERAL CAST(((turn.turn % (cardinality(r.members))::bigint))::integer AS integer) place(place)
   WHERE (is_member(current_person()) OR may_cover(r.*))
   ORDER BY r.name;
END;
GRANT ALL ON FUNCTION list_rotations() TO scrubjay_gateway;
GRANT ALL ON FUNCTION list_rotations() TO scrubjay_operator;

-- Its own people arrange cover among themselves.
CREATE FUNCTION may_cover(r rotations) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (managing() OR ((current_person() = ANY (line_up(r, clock()))) IS TRUE));

CREATE FUNCTION may_set_up(agent agents) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (managing() OR (((agent).owner_id = current_person()) IS TRUE));

-- Whoever may be woken by an agent may see its chain and its heartbeats, and mute it.
CREATE FUNCTION may_tend(agent agents) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (may_set_up(agent) OR ((current_person() = ANY (people_in_chain((agent).id, NULL::bigint))) IS TRUE));

-- The present turn counts, if it is theirs.
CREATE FUNCTION next_turn_of(r rotations, person bigint) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
declare
    now bigint := turn_at(r, clock());
begin
    for turn in now..now + 2 * cardinality(r.members) loop
        if (line_up(r, greatest(turn_start(r, turn), clock())))[1] = person then
            return turn;
        end if;
    end loop;
    perform refuse(400, format('%s has no turn coming in %s.', name_of(person), r.name));
end $$;

-- Someone who is away is covered by their stand-in, or else by the next in turn. Null if by nobody.
CREATE FUNCTION on_call(r rotations, moment timestamp with time zone) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
declare
    person bigint;
begin
    foreach person in array line_up(r, moment) loop
        person := on_duty_at(person, moment);
        if exists (select from memberships where person_id = person and membership <> 'gone') then
            return person;
        end if;
    end loop;
    return null;
end $$;

-- The person, or if they are away then, their stand-in. Null when nobody covers.
CREATE FUNCTION on_duty_at(person bigint, moment timestamp with time zone) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
declare
    candidate people;
begin
    -- Bounded, since two people may name each other.
    for hop in 1..5 loop
        select * into candidate from people where id = person;
        if (candidate.away_until > moment and (candidate.away_from > moment) is not true) is not true then
            return person;
        end if;
        person := candidate.stand_in_id;
    end loop;
    return null;
end $$;

-- A rotation counts with all its members, so that a card stays usable after a hand-over.
CREATE FUNCTION people_in_chain(agent bigint, scope bigint) RETURNS bigint[]
    LANGUAGE plpgsql STABLE
    AS $$
begin
    return array(
        select person from chain_of(agent, scope) as step
        left join rotations as r on r.id = rotation_id, unnest(
            case when r.id is null then array[step.person_id]
                 else line_up(r, clock()) || on_call(r, clock()) end) as person
        where person is not null);
end $$;

CREATE FUNCTION remove_rotation(wanted text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    r rotations;
    chains text;
begin
    perform require_admin() where not managing();
    r := rotation_named(wanted);
    select string_agg(distinct coalesce(agents.name, scopes.name, 'default'), ', ') into chains
    from chain_steps left join agents on agents.id = agent_id left join scopes on scopes.id = scope_id
    where rotation_id = r.id;
    if chains is not null then
        perform refuse(409, format('Take @%s out of these chains first: %s.', r.name, chains));
    end if;
    delete from rotations where id = r.id;
    perform clear_trouble('rotation:' || r.id, 'The rotation was removed.');
end $$;
GRANT ALL ON FUNCTION remove_rotation(wanted text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION remove_rotation(wanted text) TO scrubjay_operator;

CREATE FUNCTION rotation_named(wanted text) RETURNS rotations
    LANGUAGE plpgsql
    AS $$
declare
    r rotations;
begin
    select * into r from rotations where name = wanted for no key update;
    if not found then
        perform refuse(404, format('There is no rotation called "%s".', wanted));
    end if;
    return r;
end $$;

CREATE FUNCTION rotation_to_cover(wanted text) RETURNS rotations
    LANGUAGE plpgsql
    AS $$
declare
    r rotations := rotation_named(wanted);
begin
    if not may_cover(r) then
        perform refuse(403, 'Only an admin, or someone in the rotation, may change who covers it.');
    end if;
    return r;
end $$;

-- A chain's people and channels read its blockers, so only an admin adds a guest or a channel.
CREATE FUNCTION set_agents_chain(wanted text, steps jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent agents := agent_to_set_up(wanted);
    given chain_steps[] := array(select jsonb_populate_recordset(null::chain_steps, steps));
begin
    perform from agents where id = agent.id for no key update;
    if not managing() and exists (
        select person_id, platform, channel, with_content from unnest(given)
        where rotation_id is null and not is_member(person_id)
        except select person_id, platform, channel, with_content is true from chain_of(agent.id, null))
    then
        perform refuse(403, 'Only an admin may put a guest or a channel in a chain.');
    end if;
    perform refuse(404, 'That rotation has been removed.') from unnest(given)
    where rotation_id not in (select id from rotations) and rotation_id is not null;
    delete from chain_steps where agent_id = agent.id;
    insert into chain_steps
    select agent.id, null, ordinality, person_id, platform, channel, with_content, wait, rotation_id
    from unnest(given) with ordinality;
end $$;
GRANT ALL ON FUNCTION set_agents_chain(wanted text, steps jsonb) TO scrubjay_gateway;
GRANT ALL ON FUNCTION set_agents_chain(wanted text, steps jsonb) TO scrubjay_operator;

CREATE FUNCTION set_rotation(wanted text, chosen bigint[], first timestamp with time zone, zone text, every interval) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    perform require_admin() where not managing();
    perform refuse(400, format('%s is deactivated, or has left the workspace.', name_of(person_id)))
    from memberships where person_id = any(chosen) and membership = 'gone'
      and not exists (select from rotations where name = wanted and person_id = any(members));
    insert into rotations (name, members, starts, time_zone, period)
    values (wanted, chosen, first at time zone zone, zone, every)
    on conflict (name) do update
    set members = chosen, starts = excluded.starts, time_zone = zone, period = every;
    perform announce_shifts();
end $$;
GRANT ALL ON FUNCTION set_rotation(wanted text, chosen bigint[], first timestamp with time zone, zone text, every interval) TO scrubjay_gateway;
GRANT ALL ON FUNCTION set_rotation(wanted text, chosen bigint[], first timestamp with time zone, zone text, every interval) TO scrubjay_operator;

-- Who is on call from now on, with a row for each change, over one round of turns.
CREATE FUNCTION shifts(r rotations) RETURNS TABLE(person_id bigint, starts_at timestamp with time zone, ends_at timestamp with time zone)
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 WITH turns AS (
          SELECT turn_start(shifts.r, (now.now + ahead.ahead)) AS moment
            FROM turn_at(shifts.r, clock()) now(now),
             generate_series(1, (cardinality((shifts.r).members) + 1)) ahead(ahead)
         ), edges AS (
          SELECT turns.moment
            FROM turns
         UNION
          SELECT clock() AS clock
         UNION
          SELECT unnest(ARRAY[o.starts_at, o.ends_at]) AS unnest
            FROM overrides o
           WHERE (o.rotation_id = (shifts.r).id)
         UNION
          SELECT unnest(ARRAY[people.away_from, people.away_until]) AS unnest
            FROM people
           WHERE (people.away_until > clock())
         ), duties AS (
          SELECT edges.moment,
             person.person,
             lag(person.person, 1, (0)::bigint) OVER (ORDER BY edges.moment) AS before
            FROM edges,
             LATERAL on_call(shifts.r, edges.moment) person(person)
           WHERE ((edges.moment >= clock()) AND (edges.moment <= ( SELECT max(turns.moment) AS max
                    FROM turns)))
         )
  SELECT duties.person,
     duties.moment,
     lead(duties.moment) OVER (ORDER BY duties.moment) AS lead
    FROM duties
   WHERE (duties.person IS DISTINCT FROM duties.before)
   ORDER BY duties.moment;
END;

CREATE FUNCTION step_name(step chain_steps) RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT people.name FROM people WHERE (people.id = (step_name.step).person_id)), (SELECT ('@'::text || rotations.name) FROM rotations WHERE (rotations.id = (step_name.step).rotation_id)), (((step).platform || '#'::text) || (step).channel));

CREATE FUNCTION swap_turns(wanted text, one bigint, other bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    r rotations := rotation_to_cover(wanted);
    ones bigint := next_turn_of(r, one);
    others bigint := next_turn_of(r, other);
    deal text := new_id();
begin
    if one = other then
        perform refuse(400, 'A swap takes two different people.');
    end if;
    perform add_override(r, taker, case when turn > 0 then turn_start(r, turn) end,
                         turn_start(r, turn + 1), deal)
    from (values (other, ones), (one, others)) as swapped (taker, turn);
    perform announce_shifts();
end $$;
GRANT ALL ON FUNCTION swap_turns(wanted text, one bigint, other bigint) TO scrubjay_gateway;
GRANT ALL ON FUNCTION swap_turns(wanted text, one bigint, other bigint) TO scrubjay_operator;

-- Tells the person that a shift is theirs. It holds no blocker's words.
CREATE FUNCTION tell_of_shift(r rotations, person bigint, facts jsonb) RETURNS text
    LANGUAGE sql
    RETURN add_errand(jsonb_build_object('kind', 'on_call', 'to_id', person, 'personal', true, 'facts', (facts || jsonb_build_object('rotation', (r).name, 'time_zone', COALESCE((SELECT people.time_zone FROM people WHERE (people.id = tell_of_shift.person)), (r).time_zone)))));

CREATE FUNCTION tended_agent(wanted text) RETURNS agents
    LANGUAGE plpgsql STABLE
    AS $$
declare
    agent agents;
begin
    select * into agent from agents where lower(name) = lower(wanted);
    if not found or not may_tend(agent) then
        perform refuse(404, format('There is no agent called "%s".', wanted)) where managing();
        perform refuse(404, format('You neither own an agent called "%s" nor are in its chain.', wanted));
    end if;
    return agent;
end $$;

-- Whom a step tells at that time. Null for a channel, and when nobody covers.
CREATE FUNCTION told_by(step chain_steps, moment timestamp with time zone) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
begin
    if step.rotation_id is null then
        return on_duty_at(step.person_id, moment);
    end if;
    return (select on_call(r, moment) from rotations as r where id = step.rotation_id);
end $$;

-- Counted from 0, which also covers the time before the rotation starts.
CREATE FUNCTION turn_at(r rotations, moment timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT GREATEST((0)::bigint, max(turn.turn)) AS "greatest" FROM floor((EXTRACT(epoch FROM (turn_at.moment - turn_start(turn_at.r, (0)::bigint))) / EXTRACT(epoch FROM (turn_at.r).period))) guess(guess), LATERAL generate_series(((guess.guess)::bigint - 2), ((guess.guess)::bigint + 2)) turn(turn) WHERE (turn_start(turn_at.r, turn.turn) <= turn_at.moment));

-- Turns of an hour or more follow the wall clock, so daylight saving moves no hand-over.
CREATE FUNCTION turn_start(r rotations, turn bigint) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN CASE WHEN ((r).period < '01:00:00'::interval) THEN (((r).starts AT TIME ZONE (r).time_zone) + ((turn)::double precision * (r).period)) ELSE (((r).starts + ((turn)::double precision * (r).period)) AT TIME ZONE (r).time_zone) END;


-- =================================================================================================
-- Delivery
-- =================================================================================================

-- The outbox. A row is one copy of a card: owed, sent, and then kept up to date.
CREATE TABLE deliveries (
    id text DEFAULT new_id() NOT NULL,
    version_id bigint,
    blocker_id text,
    errand_id text,
    round integer DEFAULT 0 NOT NULL,
    person_id bigint,
    route text NOT NULL,
    address text NOT NULL,
    with_content boolean DEFAULT true NOT NULL,
    digest boolean DEFAULT false NOT NULL,
    carried_by text,
    status text DEFAULT 'pending'::text NOT NULL,
    created_at timestamp with time zone DEFAULT clock() NOT NULL,
    due_at timestamp with time zone,
    leased_until timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    revision integer DEFAULT 0 NOT NULL,
    channel text,
    message_ids text[] DEFAULT '{}'::text[] NOT NULL,
    sent_at timestamp with time zone,
    error text,
    link_token text DEFAULT ((new_id() || new_id()) || new_id()) NOT NULL,
    owed_at timestamp with time zone,
    thread text,
    all_clear boolean DEFAULT false NOT NULL,
    CONSTRAINT deliveries_check CHECK ((num_nonnulls(version_id, blocker_id, errand_id) = 1)),
    CONSTRAINT deliveries_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'sent'::text, 'failed'::text, 'skipped'::text])))
);
ALTER TABLE ONLY deliveries
    ADD CONSTRAINT deliveries_link_token_key UNIQUE (link_token);
ALTER TABLE ONLY deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (id);
CREATE INDEX deliveries_blocker_id_idx ON deliveries USING btree (blocker_id) WHERE (blocker_id IS NOT NULL);
CREATE INDEX deliveries_carried_by_idx ON deliveries USING btree (carried_by) WHERE (carried_by IS NOT NULL);
CREATE INDEX deliveries_due_at_idx ON deliveries USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX deliveries_errand_id_idx ON deliveries USING btree (errand_id) WHERE (errand_id IS NOT NULL);
CREATE INDEX deliveries_person_id_created_at_idx ON deliveries USING btree (person_id, created_at);
CREATE INDEX deliveries_route_address_created_at_idx ON deliveries USING btree (route, address, created_at);
CREATE INDEX deliveries_route_address_idx ON deliveries USING btree (route, address) WHERE (status = 'pending'::text);
CREATE INDEX deliveries_route_address_idx1 ON deliveries USING btree (route, address) WHERE (leased_until IS NOT NULL);
CREATE INDEX deliveries_version_id_idx ON deliveries USING btree (version_id) WHERE (version_id IS NOT NULL);
ALTER TABLE ONLY deliveries
    ADD CONSTRAINT deliveries_blocker_id_fkey FOREIGN KEY (blocker_id) REFERENCES blockers(id);
ALTER TABLE ONLY deliveries
    ADD CONSTRAINT deliveries_carried_by_fkey FOREIGN KEY (carried_by) REFERENCES deliveries(id);
ALTER TABLE ONLY deliveries
    ADD CONSTRAINT deliveries_errand_id_fkey FOREIGN KEY (errand_id) REFERENCES errands(id);
ALTER TABLE ONLY deliveries
    ADD CONSTRAINT deliveries_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
ALTER TABLE ONLY deliveries
    ADD CONSTRAINT deliveries_version_id_fkey FOREIGN KEY (version_id) REFERENCES versions(id);
ALTER TABLE deliveries ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON deliveries FOR SELECT TO scrubjay_api USING ((EXISTS ( SELECT
   FROM blockers
  WHERE (blockers.id = deliveries.blocker_id))));

-- Each person's routes, in the order they are tried.
CREATE VIEW routes WITH (security_invoker='true') AS
 SELECT identities.id,
    identities.person_id,
    identities.route,
    identities.address,
    identities.status,
    identities.with_content,
    identities.secret,
    (((((NOT is_chat(identities.route)))::integer)::numeric * '1000000000000000'::numeric) + (identities.id)::numeric) AS preference
   FROM (identities
     JOIN memberships USING (person_id))
  WHERE ((identities.status <> 'gone'::text) AND (memberships.membership <> 'gone'::text));
GRANT SELECT ON TABLE routes TO scrubjay_operator;
GRANT SELECT ON TABLE routes TO scrubjay_gateway;

-- Gives a delivery up, and owes its subjects to the next route or the next person.
CREATE FUNCTION abandon_delivery(delivery text, cause text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    lost deliveries;
    b blockers;
    wait interval;
begin
    for lost in
        update deliveries set status = 'failed', due_at = null, leased_until = null, error = cause
        where (id = delivery or carried_by = delivery) and status = 'pending' returning *
    loop
        if lost.version_id is not null then
            perform route_proposal(lost.version_id);
        elsif lost.errand_id is not null then
            perform route_errand(lost.errand_id);
        else
            select * into b from blockers where id = lost.blocker_id for no key update;
            -- An earlier step's person is still tried by their other routes.
            if b.status = 'open' and lost.round < b.round then
                b.round := lost.round;
                perform tell(b, lost.person_id);
            elsif b.status = 'open' then
                wait := tell_step(b);
                if wait is null then
                    perform climb(b, b.step + 1);
                else
                    -- The last step's long pauses are for people who have been told.
                    update blockers set due_at = clock() + wait
                    where id = b.id and due_at > clock() + wait;
                end if;
            end if;
        end if;
    end loop;
end $$;

-- Changes when a reply that was made for this person may no longer be fit to send.
CREATE FUNCTION access_mark() RETURNS text
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN md5(concat_ws(' '::text, is_admin(), ARRAY(SELECT current_roles.scope_id FROM current_roles() current_roles(scope_id, role) ORDER BY current_roles.scope_id), (SELECT max(audit_log.id) AS max FROM audit_log WHERE ((audit_log.action ~~ '%.erased'::text) OR (audit_log.action ~~ 'chain_steps.%'::text)))));
GRANT ALL ON FUNCTION access_mark() TO scrubjay_gateway;

CREATE FUNCTION fail_delivery(delivery text, attempt integer, in_channel text, messages text[], cause text, permanent boolean, retry_after double precision) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    d deliveries;
    queued text[];
    longest_pause constant integer := 600;
begin
    queued := array(
        select other.id from deliveries as this join deliveries as other using (route, address)
        where this.id = delivery and other.status = 'pending' and other.blocker_id is not null);
    -- Subjects before deliveries, the order in which everything else locks them.
    perform from blockers
    where id in (select blocker_id from deliveries
                 where id = delivery or carried_by = delivery or id = any (queued))
    order by id for no key update;
    perform from memories where id = (
        select memory_id from versions
        where id = (select version_id from deliveries where id = delivery))
    for no key update;
    update deliveries
    set channel = in_channel, message_ids = messages, leased_until = null, error = left(cause, 500),
        failures = failures + 1,
        due_at = clock() + interval '1 second' * greatest(
            least(coalesce(retry_after, 0), 86400), least(2 ^ least(failures, 10), longest_pause))
    where id = delivery and attempts = attempt and status in ('pending', 'sent')
    returning * into d;
    -- A rate limit is the address's, so its other cards wait too.
    update deliveries set leased_until = due_at
    where id = d.id and not permanent and retry_after between 0 and longest_pause;
    if d.status = 'sent' and permanent and d.person_id is null and d.version_id is not null then
        -- The channel's card was the only one, and nobody can decide on it now.
        update deliveries set status = 'failed', due_at = null where id = d.id;
        perform route_proposal(d.version_id);
    elsif d.status = 'sent' then
        -- A card that is gone cannot be redrawn; it did arrive all the same.
        update deliveries set due_at = null, failures = 0
        where id = d.id and (permanent or failures >= 150);
    elsif permanent or d.failures >= 8 or retry_after > longest_pause then
        perform abandon_delivery(d.id, d.error);
    end if;
    -- An address that hangs fails slowly. Its blockers must not each wait for eight turns.
    if d.id is not null and not permanent and retry_after is null
       and (select sum(failures) from deliveries where id = any (queued)) >= 8 then
        perform abandon_delivery(id, d.error) from deliveries
        where id = any (queued) and coalesce(owed_at, due_at) < clock() - interval '2 minutes';
    end if;
end $$;
GRANT ALL ON FUNCTION fail_delivery(delivery text, attempt integer, in_channel text, messages text[], cause text, permanent boolean, retry_after double precision) TO scrubjay_worker;

-- `attempt` fences off a worker whose lease ran out and was taken by another.
-- A waiting proposal's card falls due again when it expires, counting from when it was leased.
CREATE FUNCTION finish_delivery(delivery text, attempt integer, drawn integer, in_channel text, messages text[]) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    update deliveries
    set status = 'sent', sent_at = coalesce(sent_at, clock()), channel = in_channel,
        message_ids = messages, leased_until = null, failures = 0, error = null,
        due_at = case when revision > drawn then clock()
                      when is_chat(route) then lapses_at(version_id, leased_until - interval '1 minute') end
    where id = delivery and attempts = attempt;
    if found then
        update deliveries set status = 'sent', sent_at = clock(), attempts = attempt
        where carried_by = delivery and status = 'pending';
    end if;
end $$;
GRANT ALL ON FUNCTION finish_delivery(delivery text, attempt integer, drawn integer, in_channel text, messages text[]) TO scrubjay_worker;

-- What is owed to a duplicate, or waits for its word, is the kept person's.
CREATE FUNCTION follow_merges() RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 UPDATE errands SET from_id = p.merged_into
    FROM people p
   WHERE ((p.id = errands.from_id) AND (p.merged_into IS NOT NULL));
 UPDATE errands SET to_id = p.merged_into
    FROM people p
   WHERE ((p.id = errands.to_id) AND (p.merged_into IS NOT NULL));
 UPDATE held_texts SET person_id = p.merged_into
    FROM people p
   WHERE ((p.id = held_texts.person_id) AND (p.merged_into IS NOT NULL));
 WITH moved AS (
          DELETE FROM followers followers_1
            USING people p
           WHERE ((p.id = followers_1.person_id) AND (p.merged_into IS NOT NULL))
           RETURNING p.merged_into,
             followers_1.group_id
         )
  INSERT INTO followers (person_id, group_id)  SELECT moved.merged_into,
             moved.group_id
            FROM moved ON CONFLICT DO NOTHING;
END;

-- One card to send or redraw, with all that is needed to draw it; null when none is due.
-- An address gets one at a time, so a route that hangs cannot hold every worker.
CREATE FUNCTION lease_delivery() RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    d deliveries;
    allowed boolean;
    cause text;
    review jsonb := '{"proposal": null, "hints": [], "proposals": 0, "errand": null}';
begin
    perform pg_advisory_xact_lock(hashtext('lease'));
    loop
        select * into d from deliveries as due
        where due_at <= clock() and not exists (
            select from deliveries
            where (route, address) = (due.route, due.address) and leased_until > clock())
        order by due_at limit 1 for no key update skip locked;
        if not found then
            return null;
        end if;
        -- Access is judged when the card goes out, not when it was queued.
        allowed := d.person_id is null or may_receive(d);
        cause := case
            when d.person_id is not null and not exists (
                     select from routes
                     where (person_id, route, address) = (d.person_id, d.route, d.address))
                 or d.status = 'pending' and not allowed
            then 'the person may no longer receive this'
            when d.status = 'pending' and d.attempts - d.failures >= 8
            then 'every attempt to send it was cut short' end;
        exit when cause is null;
        update deliveries set due_at = null where id = d.id;
        perform abandon_delivery(d.id, cause);
    end loop;

    if d.digest and d.attempts = 0 then
        update deliveries set carried_by = d.id, due_at = null
        where id in (
            select id from deliveries
            where (route, address, with_content) = (d.route, d.address, d.with_content)
              and person_id is not distinct from d.person_id and id <> d.id
              and digest and status = 'pending' and attempts = 0
              and (version_id is null) = (d.version_id is null)
              and due_at <= clock() + interval '1 minute'
            limit 1000 for no key update skip locked);
    end if;
    update deliveries
    set attempts = attempts + 1, leased_until = clock() + interval '1 minute',
        owed_at = coalesce(owed_at, due_at)
    where id = d.id returning * into d;
    -- It costs several times all the rest, and every other sender is waiting for the lock.
    if d.blocker_id is null then
        d.with_content := allowed and d.with_content and not exists (
            select from identities
            where (person_id, route, address) = (d.person_id, d.route, d.address) and not with_content);
        if d.with_content then
            review := review_in(d);
        end if;
    end if;
    return to_jsonb(d) || jsonb_build_object(
        'person', (select name from people where id = d.person_id),
        'secret', (select secret from identities
                   where (person_id, route, address) = (d.person_id, d.route, d.address)
                     and route = 'webhook'),
        'blockers', blockers_in(d)) || locale_of(d) || review;
end $$;
GRANT ALL ON FUNCTION lease_delivery() TO scrubjay_worker;

-- A gateway's pulse, under its platform's name, says that it is connected. Any other login's goes
-- under the login's name, so none can pass for a worker.
CREATE FUNCTION pulse(name text, working text[]) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 INSERT INTO pulses (process, at, routes)
   VALUES (
         CASE
             WHEN ((SESSION_USER = 'scrubjay_worker'::name) OR ((SESSION_USER = 'scrubjay_gateway'::name) AND is_chat(pulse.name))) THEN pulse.name
             ELSE (SESSION_USER)::text
         END, now(), pulse.working) ON CONFLICT(process) DO UPDATE SET at = now(), routes = pulse.working;
END;
GRANT ALL ON FUNCTION pulse(name text, working text[]) TO scrubjay_worker;
GRANT ALL ON FUNCTION pulse(name text, working text[]) TO scrubjay_api;
GRANT ALL ON FUNCTION pulse(name text, working text[]) TO scrubjay_gateway;
GRANT ALL ON FUNCTION pulse(name text, working text[]) TO scrubjay_importer;

-- The subject has changed: every copy that is kept current is to be redrawn.
-- Here and below, `blocker` may be an errand's id too.
CREATE FUNCTION redraw(version bigint, blocker text, delay interval DEFAULT '00:00:00'::interval) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 UPDATE deliveries SET revision = (deliveries.revision + 1), due_at =
         CASE
             WHEN ((deliveries.status = 'sent'::text) AND (deliveries.failures = 0)) THEN LEAST(deliveries.due_at, (clock() + redraw.delay))
             ELSE deliveries.due_at
         END
   WHERE ((is_chat(deliveries.route) OR ((deliveries.blocker_id IS NOT NULL) AND is_kept_current(deliveries.route, deliveries.address))) AND (deliveries.status = ANY (ARRAY['pending'::text, 'sent'::text])) AND (deliveries.id IN ( SELECT COALESCE(deliveries_1.carried_by, deliveries_1.id) AS "coalesce"
            FROM deliveries deliveries_1
           WHERE ((deliveries_1.version_id = redraw.version) OR (deliveries_1.blocker_id = redraw.blocker) OR (deliveries_1.errand_id = redraw.blocker)))));
END;

CREATE FUNCTION shown_in(b blockers, d deliveries) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
begin
    if d.person_id is not null then
        return d.with_content and shown_to(b, d.person_id) and exists (
            select from identities
            where (person_id, route, address) = (d.person_id, d.route, d.address) and with_content);
    end if;
    return d.with_content and not b.written_down and exists (
        select from chain_of(b.agent_id, b.scope_id)
        where (platform, channel) = (d.route, d.address) and with_content);
end $$;

-- An agent may have passed to someone who cannot read the note that it once wrote.
CREATE FUNCTION shown_to_its_agent(b blockers) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((NOT (b).written_down) OR shown_to(b, (SELECT agents.owner_id FROM agents WHERE (agents.id = (shown_to_its_agent.b).agent_id))));

CREATE FUNCTION unheard_blockers() RETURNS bigint
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT count(*) AS count FROM blockers b WHERE ((b.status = 'open'::text) AND (b.held IS NULL) AND (NOT heard(b.*))));
GRANT ALL ON FUNCTION unheard_blockers() TO scrubjay_worker;
GRANT ALL ON FUNCTION unheard_blockers() TO scrubjay_operator;

CREATE FUNCTION vital_signs() RETURNS TABLE(silences jsonb, routes text[], troubles text[], overdue double precision)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT ( SELECT COALESCE(jsonb_object_agg(pulses.process, EXTRACT(epoch FROM (now() - pulses.at))), '{}'::jsonb) AS "coalesce"
            FROM pulses) AS "coalesce",
     ( SELECT p.routes
            FROM pulses p
           WHERE (p.process = 'alerts'::text)) AS routes,
     ARRAY( SELECT blockers.key
            FROM blockers
           WHERE ((blockers.agent_id IS NULL) AND (blockers.status <> 'resolved'::text))) AS "array",
     COALESCE((EXTRACT(epoch FROM (clock() - ( SELECT min(blockers.due_at) AS min
            FROM blockers))))::double precision, (0)::double precision) AS "coalesce";
END;
GRANT ALL ON FUNCTION vital_signs() TO scrubjay_worker;
GRANT ALL ON FUNCTION vital_signs() TO scrubjay_operator;

-- The subject needs nobody now. A card that may have arrived is still found and redrawn.
CREATE FUNCTION withdraw(version bigint, blocker text) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 UPDATE deliveries SET status = 'skipped'::text, due_at = NULL::timestamp with time zone
   WHERE (((deliveries.version_id = withdraw.version) OR (deliveries.blocker_id = withdraw.blocker) OR (deliveries.errand_id = withdraw.blocker)) AND (deliveries.status = 'pending'::text) AND (deliveries.carried_by IS NULL) AND ((deliveries.leased_until IS NULL) OR (deliveries.leased_until = deliveries.due_at)) AND ((deliveries.attempts = 0) OR (NOT (is_chat(deliveries.route) OR deliveries.digest OR ((deliveries.blocker_id IS NOT NULL) AND is_kept_current(deliveries.route, deliveries.address))))));
 SELECT redraw(version, blocker) AS redraw;
END;

-- When the oldest piece of each kind of work fell due; null when none has.
CREATE FUNCTION work_due(model text) RETURNS TABLE(escalation timestamp with time zone, delivery timestamp with time zone, indexing boolean, stalled boolean)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT LEAST(( SELECT min(blockers.due_at) AS min
            FROM blockers
           WHERE (blockers.due_at <= clock())), ( SELECT min(heartbeats.due_at) AS min
            FROM heartbeats
           WHERE (heartbeats.due_at <= clock()))) AS "least",
     ( SELECT min(due.due_at) AS min
            FROM deliveries due
           WHERE ((due.due_at <= clock()) AND (NOT (EXISTS ( SELECT
                    FROM deliveries
                   WHERE (((deliveries.route = due.route) AND (deliveries.address = due.address)) AND (deliveries.leased_until > clock()))))))) AS min,
     ((EXISTS ( SELECT
            FROM passages
           WHERE (((passages.embedded_by < work_due.model) OR (passages.embedded_by > work_due.model)) AND (passages.embed_at <= clock())))) OR (EXISTS ( SELECT
            FROM passages
           WHERE (passages.edition < 2)))),
     (EXISTS ( SELECT
            FROM blockers
           WHERE ((blockers.agent_id IS NULL) AND (blockers.key = 'stalled'::text) AND (blockers.status <> 'resolved'::text)))) AS "exists";
END;
GRANT ALL ON FUNCTION work_due(model text) TO scrubjay_worker;


-- =================================================================================================
-- Agents' conversations
-- =================================================================================================

-- Lasting remarks that a person made to an agent. Theirs until they share them.
CREATE TABLE findings (
    record_id bigint NOT NULL,
    "position" integer NOT NULL,
    scope_id bigint NOT NULL,
    kind text NOT NULL,
    text text NOT NULL,
    quote text NOT NULL,
    score real NOT NULL,
    said_at timestamp with time zone NOT NULL,
    found_at timestamp with time zone DEFAULT clock() NOT NULL,
    offered boolean DEFAULT false NOT NULL,
    CONSTRAINT findings_quote_check CHECK ((length(quote) <= 2000)),
    CONSTRAINT findings_text_check CHECK (((length(text) >= 1) AND (length(text) <= 1000)))
);
ALTER TABLE ONLY findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (record_id, "position");
CREATE INDEX findings_scope_id_said_at_idx ON findings USING btree (scope_id, said_at);
ALTER TABLE ONLY findings
    ADD CONSTRAINT findings_record_id_fkey FOREIGN KEY (record_id) REFERENCES records(id) ON DELETE CASCADE;
ALTER TABLE ONLY findings
    ADD CONSTRAINT findings_scope_id_fkey FOREIGN KEY (scope_id) REFERENCES scopes(id);
ALTER TABLE findings ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON findings FOR SELECT USING ((scope_id IN ( SELECT readable_scopes() AS readable_scopes)));
GRANT SELECT ON TABLE findings TO scrubjay_api;
GRANT SELECT ON TABLE findings TO scrubjay_gateway;
GRANT SELECT ON TABLE findings TO scrubjay_operator;

-- Replies that an agent is to get again: a snapshot, or a retried request's.
CREATE TABLE kept_replies (
    agent_id bigint NOT NULL,
    key text NOT NULL,
    request text NOT NULL,
    scope_ids bigint[] NOT NULL,
    reply jsonb,
    kept_until timestamp with time zone NOT NULL,
    CONSTRAINT kept_replies_key_check CHECK ((length(key) <= 300))
);
ALTER TABLE ONLY kept_replies
    ADD CONSTRAINT kept_replies_pkey PRIMARY KEY (agent_id, key);
ALTER TABLE ONLY kept_replies
    ADD CONSTRAINT kept_replies_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES agents(id);
ALTER TABLE kept_replies ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON kept_replies FOR SELECT TO scrubjay_api USING (((agent_id = ( SELECT current_agent() AS current_agent)) AND (scope_ids <@ ( SELECT ARRAY( SELECT readable_scopes() AS readable_scopes) AS "array"))));
GRANT SELECT ON TABLE kept_replies TO scrubjay_api;

-- As `scope_to_contribute_to` and `record_turn` judge it.
CREATE FUNCTION agents_scopes() RETURNS TABLE(name text, may text[])
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent agents := (select agents from agents where id = require_agent());
    recording bigint[] := array(
        select id from unnest(agent.open_scopes || (private_scope_of(agent.owner_id)).id) as id
        where holds(agent.owner_id, id, 'contributor'));
begin
    return query
    select s.name, array_remove(array[case when r.role is not null then 'read' end,
                                      case when r.role >= 'contributor' then 'propose' end,
                                      case when s.id = any(recording) then 'record' end], null)
    from scopes as s left join current_roles() as r on r.scope_id = s.id
    where r.role is not null or s.id = any(recording)
    order by s.kind <> 'system', s.name;
end $$;
GRANT ALL ON FUNCTION agents_scopes() TO scrubjay_api;

-- False if the key is taken. A claim that nobody completes lapses in a minute.
CREATE FUNCTION claim_reply(wanted text, of_request text) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    held bigint[] := array(select readable_scopes());
begin
    delete from kept_replies
    where agent_id = require_agent() and (kept_until <= clock() or not scope_ids <@ held);
    insert into kept_replies
    values (require_agent(), wanted, of_request, held, null, clock() + interval '1 minute')
    on conflict do nothing;
    return found;
end $$;
GRANT ALL ON FUNCTION claim_reply(wanted text, of_request text) TO scrubjay_api;

-- The errand of a person's "This is wrong". It changes nothing until someone acts on its card.
CREATE FUNCTION flag_citation(wanted text, wanted_record bigint, quoted bigint[], reason text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent agents := (select agents from agents where id = require_agent());
    theirs text := format('agent %s ', agent.id);
    topic text;
    memory memories;
    held records;
begin
    quoted := array(select distinct id from unnest(quoted) as id where wanted is null order by id);
    if wanted is not null then
        memory := lock_memory(wanted);
        perform standing_version(wanted);
    else
        select * into held from records
        where id = wanted_record and scope_id in (select scope_id from current_roles());
        if not found then
            perform refuse(404, 'That document is gone, or you may not read it.');
        elsif not quoted <@ array(select id from passages where record_id = held.id) then
            perform refuse(409, 'That record has no such passages now. Ask again for a fresh citation.');
        end if;
    end if;
    topic := theirs || md5(concat_ws(' ', wanted, held.id, quoted));
    perform from agents where id = agent.id for no key update;
    if (select count(*) >= 20 from errands
        where kind = 'wrong' and outcome is null and starts_with(key, theirs) and key <> topic) then
        perform refuse(409, 'Twenty flags of this agent still wait for a person. Try again later.');
    end if;
    return add_errand(jsonb_build_object(
        'kind', 'wrong', 'key', topic,
        'scope_id', coalesce(memory.scope_id, held.scope_id), 'record_id', held.id,
        'memory_ids', array_remove(array[wanted], null),
        'to_id', coalesce(owner_of(memory), keeper_of(held)),
        'facts', jsonb_build_object(
            'agent', agent.name, 'text', reason, 'source', held.source, 'url', held.url,
            'is_message', held.kind <> 'document', 'passages', quoted)));
end $$;
GRANT ALL ON FUNCTION flag_citation(wanted text, wanted_record bigint, quoted bigint[], reason text) TO scrubjay_api;

CREATE FUNCTION import_turn(scope_name text, by_person boolean, given jsonb, pieces jsonb, said jsonb) RETURNS boolean
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT keep_turn(scopes.name, scopes.person_id, (import_turn.given || jsonb_build_object('origin', ('turn:'::text || (import_turn.given ->> 'origin'::text)), 'author', CASE WHEN import_turn.by_person THEN name_of(scopes.person_id) ELSE 'the agent'::text END)), import_turn.pieces, import_turn.said) AS keep_turn FROM scopes WHERE (scopes.id = scope_to_import_into(import_turn.scope_name)));
GRANT ALL ON FUNCTION import_turn(scope_name text, by_person boolean, given jsonb, pieces jsonb, said jsonb) TO scrubjay_importer;

-- With no reply, gives the claim up.
CREATE FUNCTION keep_reply(wanted text, given jsonb, lasts interval) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 UPDATE kept_replies SET reply = keep_reply.given, kept_until = (clock() + keep_reply.lasts)
   WHERE (((kept_replies.agent_id = current_agent()) AND (kept_replies.key = keep_reply.wanted)) AND (keep_reply.given IS NOT NULL));
 DELETE FROM kept_replies
   WHERE (((kept_replies.agent_id = current_agent()) AND (kept_replies.key = keep_reply.wanted)) AND (kept_replies.reply IS NULL));
END;
GRANT ALL ON FUNCTION keep_reply(wanted text, given jsonb, lasts interval) TO scrubjay_api;

-- True if the turn is new.
CREATE FUNCTION keep_turn(scope_name text, person bigint, given jsonb, pieces jsonb, said jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
declare
    scope bigint := scope_to_import_into(scope_name);
begin
    if buried('text', given ->> 'text') or buried('origin', given ->> 'origin')
       or exists (select from records where (scope_id, origin) = (scope, given ->> 'origin'))
       -- A forked conversation starts with copies of its parent's turns.
       or exists (select from records where (scope_id, sha256, dated_at) = (
           scope, sha256(convert_to(given ->> 'text', 'utf8')), (given ->> 'dated_at')::timestamptz))
       or store_record(scope_name, given, pieces) <> 'added' then
        return false;
    end if;
    update records set speaker_id = person
    where (scope_id, origin) = (scope, given ->> 'origin') and author = name_of(person);
    insert into findings (record_id, position, scope_id, kind, text, quote, score, said_at)
    select r.id, place, (private_scope_of(person)).id, f ->> 'kind', f ->> 'text', f ->> 'quote',
           (f ->> 'score')::real, least(r.dated_at, clock())
    from records as r, jsonb_array_elements(said) with ordinality as listed (f, place)
    where (r.scope_id, origin) = (scope, given ->> 'origin') and person is not null;
    return true;
end $$;

CREATE FUNCTION my_agents() RETURNS text[]
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN ARRAY(SELECT agents.name FROM agents WHERE (agents.owner_id = current_person()) ORDER BY agents.name);
GRANT ALL ON FUNCTION my_agents() TO scrubjay_gateway;

-- Who the agent works for, and its owner's unresolved blockers. Another agent's words are shown
-- only to an agent that has not been narrowed.
CREATE FUNCTION my_owner() RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT jsonb_build_object('name', name_of(a.owner_id), 'agent', a.name, 'time_zone', (SELECT people.time_zone FROM people WHERE (people.id = a.owner_id)), 'blockers', ARRAY(SELECT blocker_json(b.*, (shown_to(b.*, a.owner_id) AND (((b.agent_id = a.id) OR ((a.only_scopes IS NULL) AND (b.agent_id IS NOT NULL) AND ((b.scope_id IS NULL) OR (b.scope_id IN (SELECT readable_scopes() AS readable_scopes))))) IS TRUE))) AS blocker_json FROM (blockers b JOIN memberships ON ((memberships.person_id = b.owner_id))) WHERE ((b.owner_id = a.owner_id) AND (b.status <> 'resolved'::text) AND (memberships.membership <> 'gone'::text)) ORDER BY (NOT b.urgent), b.raised_at LIMIT 100)) AS jsonb_build_object FROM agents a WHERE (a.id = require_agent()));
GRANT ALL ON FUNCTION my_owner() TO scrubjay_api;

-- At five in the afternoon, on each person's own clock.
CREATE FUNCTION offer_daily_findings() RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT offer_findings(due.scope_id) AS offer_findings
    FROM ( SELECT DISTINCT findings.scope_id
            FROM ((findings
              JOIN scopes ON ((scopes.id = findings.scope_id)))
              JOIN people ON ((people.id = scopes.person_id))),
             LATERAL COALESCE(people.time_zone, 'UTC'::text) zone(zone)
           WHERE ((NOT findings.offered) AND ((((findings.found_at AT TIME ZONE zone.zone) - '17:00:00'::interval))::date < (((clock() AT TIME ZONE zone.zone) - '17:00:00'::interval))::date))) due;
 DELETE FROM kept_replies
   WHERE (kept_replies.kept_until <= clock());
END;
GRANT ALL ON FUNCTION offer_daily_findings() TO scrubjay_worker;

-- Proposes the ten best in their own scope, as one digest. The rest stay searchable as turns.
CREATE FUNCTION offer_findings(private bigint) RETURNS integer
    LANGUAGE plpgsql
    AS $$
declare
    finding findings;
    version bigint;
    added bigint[] := '{}';
begin
    perform from scopes where id = private for no key update;
    for finding in select * from findings where scope_id = private and not offered
                   order by score desc, said_at desc loop
        exit when cardinality(added) = 10;
        continue when buried('text', finding.text) or exists (
            select from versions
            where scope_id = private and md5(plain_words(text)) = md5(plain_words(finding.text)));
        version := add_memory(private, jsonb_build_object(
            'kind', finding.kind, 'text', finding.text, 'excerpt', finding.quote,
            'reason', 'You said this to an agent on ' || to_char(finding.said_at, 'FMDD Mon YYYY.')));
        update memories set record_id = finding.record_id, overheard = true
        where id = (select memory_id from versions where id = version);
        added := added || version;
    end loop;
    update findings set offered = true where scope_id = private and not offered;
    update deliveries set digest = true, due_at = clock() where version_id = any(added);
    return cardinality(added);
end $$;

CREATE FUNCTION offer_imported_findings(scope_name text) RETURNS integer
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN offer_findings(scope_to_import_into(scope_name));
GRANT ALL ON FUNCTION offer_imported_findings(scope_name text) TO scrubjay_importer;

CREATE FUNCTION offer_own_findings() RETURNS integer
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN offer_findings((private_scope_of((SELECT agents.owner_id FROM agents WHERE (agents.id = require_agent())))).id);
GRANT ALL ON FUNCTION offer_own_findings() TO scrubjay_api;

CREATE FUNCTION private_scope_of(person bigint) RETURNS scopes
    LANGUAGE sql STABLE
    RETURN (SELECT scopes.*::scopes AS scopes FROM scopes WHERE (scopes.person_id = private_scope_of.person) ORDER BY scopes.id LIMIT 1);

-- With no scope named, into the owner's private one. The author is set here, not by the agent.
CREATE FUNCTION record_turn(scope_name text, by_person boolean, given jsonb, pieces jsonb, said jsonb) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    agent agents := (select agents from agents where id = require_agent());
    scope scopes := private_scope_of(agent.owner_id);
begin
    if scope_name <> scope.name then
        select * into scope from scopes where name = scope_name and id = any(agent.open_scopes);
    end if;
    if not holds(agent.owner_id, scope.id, 'contributor') then
        perform refuse(403, format(
            'This agent may not record into %s. An admin can allow it: scrubjay agent open %s SCOPE',
            coalesce(scope_name, 'its owner''s private scope'), agent.name));
    end if;
    return keep_turn(scope.name, agent.owner_id, given || jsonb_build_object(
        'kind', 'conversation', 'origin', 'turn:' || (given ->> 'origin'), 'url', null,
        'source', 'conversations/' || (given ->> 'source'),
        'author', case when by_person then name_of(agent.owner_id) else agent.name end),
        pieces, said);
end $$;
GRANT ALL ON FUNCTION record_turn(scope_name text, by_person boolean, given jsonb, pieces jsonb, said jsonb) TO scrubjay_api;

-- One that was reported without a key has only its id.
CREATE FUNCTION resolve_own_by_id(wanted text, note text) RETURNS text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    perform own_blocker(wanted);
    return (select resolve_own(key, note) from blockers where id = wanted and status <> 'resolved');
end $$;
GRANT ALL ON FUNCTION resolve_own_by_id(wanted text, note text) TO scrubjay_api;

-- A member's own agent: made if it is new, given another token if it is theirs already.
CREATE FUNCTION set_own_token(agent_name text, hashed bytea) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    if not exists (
        select from memberships where person_id = current_person() and membership = 'member'
    ) then
        perform refuse(403, 'Only a member of the team can connect an agent.');
    end if;
    insert into agents as a (name, owner_id, token_sha256) values (agent_name, current_person(), hashed)
    on conflict (lower(name)) do update set token_sha256 = hashed where a.owner_id = current_person();
    if not found then
        perform refuse(409, 'Someone else has an agent of that name. Choose another.');
    end if;
end $$;
GRANT ALL ON FUNCTION set_own_token(agent_name text, hashed bytea) TO scrubjay_gateway;

-- So that the turn can say what became of it, once its owner has proposed it elsewhere.
CREATE FUNCTION trace_to_turn(wanted text, turn_of text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 UPDATE memories SET record_id = (lock_memory(trace_to_turn.turn_of, 'approver'::role)).record_id
   WHERE ((memories.id = trace_to_turn.wanted) AND (memories.person_id = current_person()));
END;
GRANT ALL ON FUNCTION trace_to_turn(wanted text, turn_of text) TO scrubjay_gateway;


-- =================================================================================================
-- Assistants
-- =================================================================================================

-- Programs that have registered for OAuth. Registering opens nothing.
CREATE TABLE oauth_clients (
    id text NOT NULL,
    resource text NOT NULL,
    registration jsonb NOT NULL,
    registered_at timestamp with time zone DEFAULT clock() NOT NULL,
    CONSTRAINT oauth_clients_registration_check CHECK ((length((registration)::text) <= 10000))
);
ALTER TABLE ONLY oauth_clients
    ADD CONSTRAINT oauth_clients_pkey PRIMARY KEY (id);
CREATE POLICY nobody ON oauth_clients USING (false);
ALTER TABLE oauth_clients ENABLE ROW LEVEL SECURITY;

-- Hashes of the codes that the bot gave people in the last ten minutes.
CREATE TABLE sign_in_codes (
    sha256 bytea NOT NULL,
    person_id bigint NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    spent boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY sign_in_codes
    ADD CONSTRAINT sign_in_codes_pkey PRIMARY KEY (sha256);
ALTER TABLE ONLY sign_in_codes
    ADD CONSTRAINT sign_in_codes_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
CREATE POLICY nobody ON sign_in_codes USING (false);
ALTER TABLE sign_in_codes ENABLE ROW LEVEL SECURITY;

-- Requests for consent, each tied to the browser that began it.
CREATE TABLE sign_ins (
    id text DEFAULT new_id() NOT NULL,
    client_id text NOT NULL,
    browser_sha256 bytea NOT NULL,
    request jsonb NOT NULL,
    expires_at timestamp with time zone DEFAULT (clock() + '00:30:00'::interval) NOT NULL,
    misses integer DEFAULT 0 NOT NULL,
    person_id bigint,
    grant_sha256 bytea,
    CONSTRAINT sign_ins_request_check CHECK ((length((request)::text) <= 10000))
);
ALTER TABLE ONLY sign_ins
    ADD CONSTRAINT sign_ins_grant_sha256_key UNIQUE (grant_sha256);
ALTER TABLE ONLY sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (id);
CREATE INDEX sign_ins_client_id_idx ON sign_ins USING btree (client_id);
ALTER TABLE ONLY sign_ins
    ADD CONSTRAINT sign_ins_client_id_fkey FOREIGN KEY (client_id) REFERENCES oauth_clients(id) ON DELETE CASCADE;
ALTER TABLE ONLY sign_ins
    ADD CONSTRAINT sign_ins_person_id_fkey FOREIGN KEY (person_id) REFERENCES people(id);
CREATE POLICY nobody ON sign_ins USING (false);
ALTER TABLE sign_ins ENABLE ROW LEVEL SECURITY;

-- Agents that were connected by signing in, with the hashes of their tokens.
CREATE TABLE assistants (
    agent_id bigint NOT NULL,
    client_id text NOT NULL,
    name text NOT NULL,
    site text,
    scopes jsonb NOT NULL,
    connected_at timestamp with time zone DEFAULT clock() NOT NULL,
    renewed_at timestamp with time zone DEFAULT clock() NOT NULL,
    access_sha256 bytea,
    refresh_sha256 bytea,
    lineage_sha256 bytea
);
ALTER TABLE ONLY assistants
    ADD CONSTRAINT assistants_access_sha256_key UNIQUE (access_sha256);
ALTER TABLE ONLY assistants
    ADD CONSTRAINT assistants_lineage_sha256_key UNIQUE (lineage_sha256);
ALTER TABLE ONLY assistants
    ADD CONSTRAINT assistants_pkey PRIMARY KEY (agent_id);
CREATE INDEX assistants_client_id_idx ON assistants USING btree (client_id);
ALTER TABLE ONLY assistants
    ADD CONSTRAINT assistants_agent_id_fkey FOREIGN KEY (agent_id) REFERENCES agents(id);
ALTER TABLE ONLY assistants
    ADD CONSTRAINT assistants_client_id_fkey FOREIGN KEY (client_id) REFERENCES oauth_clients(id);
ALTER TABLE assistants ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON assistants USING (false);

-- It takes the place of the person's earlier ones.
CREATE FUNCTION add_sign_in_code(code text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    if is_member(current_person()) is not true then
        perform refuse(403, 'Only a member of the team can connect an agent.');
    end if;
    perform from people where id = current_person() for no key update;
    delete from sign_in_codes where expires_at <= clock();
    if (select count(*) >= 5 from sign_in_codes where person_id = current_person()) then
        perform refuse(409, 'You have had five codes in ten minutes. Use the last one, or ask again later.');
    end if;
    update sign_in_codes set spent = true where person_id = current_person();
    insert into sign_in_codes values (secret_hash(code), current_person(), clock() + interval '10 minutes');
end $$;
GRANT ALL ON FUNCTION add_sign_in_code(code text) TO scrubjay_gateway;

-- Signing in again resumes the same agent, with its proposals and any narrowing.
CREATE FUNCTION agent_for(s sign_ins) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
    stem text := coalesce(nullif(btrim(left(regexp_replace(
        lower(s.request ->> 'name'), '[^a-z0-9]+', '-', 'g'), 30), '-'), ''), 'assistant');
    number integer := 0;
    agent bigint;
begin
    select agent_id into agent from assistants as a join agents on id = agent_id
    where owner_id = s.person_id and (client_id = s.client_id or not is_connected(a)
        and (a.name, site) is not distinct from (s.request ->> 'name', s.request ->> 'site'))
    order by client_id = s.client_id desc, connected_at desc limit 1;
    while agent is null loop
        number := number + 1;
        -- No token has this hash, so the agent has no fixed one.
        insert into agents (name, owner_id, token_sha256)
        values (stem || '-' || number, s.person_id, uuid_send(gen_random_uuid()))
        on conflict do nothing returning id into agent;
    end loop;
    return agent;
end $$;

CREATE FUNCTION begin_sign_in(client text, browser text, given jsonb) RETURNS text
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 DELETE FROM sign_ins
   WHERE ((sign_ins.expires_at <= clock()) OR (sign_ins.id IN ( SELECT sign_ins_1.id
            FROM sign_ins sign_ins_1
           WHERE (sign_ins_1.person_id IS NULL)
           ORDER BY sign_ins_1.expires_at DESC
          OFFSET 999)));
 INSERT INTO sign_ins (client_id, browser_sha256, request)
   VALUES (begin_sign_in.client, secret_hash(begin_sign_in.browser), begin_sign_in.given)
   RETURNING sign_ins.id;
END;
GRANT ALL ON FUNCTION begin_sign_in(client text, browser text, given jsonb) TO scrubjay_api;

-- Refuses a token that is no agent's. Returns the client that it was issued to, unless it is fixed.
CREATE FUNCTION check_token(here text) RETURNS text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    client oauth_clients;
begin
    perform require_agent();
    select c.* into client from assistants join oauth_clients as c on c.id = client_id
    where access_sha256 = secret_hash(setting('token'));
    if client.resource <> here then
        perform refuse(401, 'The token is not that of any agent.');
    end if;
    return client.id;
end $$;
GRANT ALL ON FUNCTION check_token(here text) TO scrubjay_api;

-- False for a wrong code, since a refusal would undo the counting of it.
CREATE FUNCTION confirm_sign_in(wanted text, browser text, code text, granted text) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    s sign_ins := lock_sign_in(wanted, browser);
begin
    -- It has one already after a double click, whose first reply the browser drops.
    if s.person_id is null then
        update sign_in_codes set spent = true
        where sha256 = secret_hash(code) and not spent and expires_at > clock()
        returning person_id, clock() + interval '5 minutes' into s.person_id, s.expires_at;
    end if;
    if s.person_id is null then
        update sign_ins set misses = misses + 1 where id = wanted;
        return false;
    end if;
    update sign_ins
    set person_id = s.person_id, expires_at = s.expires_at, grant_sha256 = secret_hash(granted)
    where id = wanted;
    return true;
end $$;
GRANT ALL ON FUNCTION confirm_sign_in(wanted text, browser text, code text, granted text) TO scrubjay_api;

-- Spends the authorization code.
CREATE FUNCTION connect_assistant(client text, granted text, access text, refresh text) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    s sign_ins;
    agent bigint;
    called text;
begin
    delete from sign_ins
    where client_id = client and grant_sha256 = secret_hash(granted) and expires_at > clock()
    returning * into s;
    if not found or is_member(s.person_id) is not true then
        return false;
    end if;
    agent := agent_for(s);
    called := (select name from agents where id = agent);
    delete from assistants where agent_id = agent;
    insert into assistants (agent_id, client_id, name, site, scopes, access_sha256, refresh_sha256,
                            lineage_sha256)
    values (agent, client, s.request ->> 'name', s.request ->> 'site', s.request -> 'scopes',
            secret_hash(access), secret_hash(refresh), lineage_of(refresh));
    perform audit('assistant.connected', jsonb_build_object('name', called, 'person_id', s.person_id));
    perform tell_owner(agent, format(
        'Your assistant is connected, as the agent %s. If that was not you, say "my assistants".',
        called));
    return true;
end $$;
GRANT ALL ON FUNCTION connect_assistant(client text, granted text, access text, refresh text) TO scrubjay_api;

CREATE FUNCTION decline_sign_in(wanted text, browser text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    perform lock_sign_in(wanted, browser);
    delete from sign_ins where id = wanted;
end $$;
GRANT ALL ON FUNCTION decline_sign_in(wanted text, browser text) TO scrubjay_api;

CREATE FUNCTION disconnect(agent bigint) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 UPDATE assistants SET access_sha256 = NULL::bytea, refresh_sha256 = NULL::bytea, lineage_sha256 = NULL::bytea
   WHERE (assistants.agent_id = disconnect.agent);
END;

-- Whatever revokes an agent's token ends its sign-in. So does a new owner, or the leaver's
-- assistant would go on to read what their heir may.
CREATE FUNCTION end_sign_in() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    perform disconnect(new.id);
    delete from assistants where agent_id = new.id and new.owner_id <> old.owner_id;
    return null;
end $$;

CREATE FUNCTION granted_request(client text, granted text) RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT sign_ins.request FROM sign_ins WHERE ((sign_ins.client_id = granted_request.client) AND (sign_ins.grant_sha256 = secret_hash(granted_request.granted)) AND (sign_ins.expires_at > clock())));
GRANT ALL ON FUNCTION granted_request(client text, granted text) TO scrubjay_api;

CREATE FUNCTION is_assistant() RETURNS boolean
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (EXISTS (SELECT FROM assistants WHERE (assistants.agent_id = current_agent())));
GRANT ALL ON FUNCTION is_assistant() TO scrubjay_api;

CREATE FUNCTION is_connected(a assistants) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (((a).lineage_sha256 IS NOT NULL) AND ((a).renewed_at > (clock() - '90 days'::interval)));

CREATE FUNCTION lineage_of(refresh text) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN secret_hash("left"(refresh, 46));

CREATE FUNCTION lock_sign_in(wanted text, browser text) RETURNS sign_ins
    LANGUAGE plpgsql
    AS $$
declare
    s sign_ins;
begin
    select * into s from sign_ins where id = wanted and expires_at > clock() for update;
    if not found then
        perform refuse(404, 'This sign-in is over. To connect, start again in your assistant.');
    elsif s.browser_sha256 is distinct from secret_hash(browser) then
        perform refuse(403, 'This sign-in began in another browser, or cookies are off. '
                            'If someone sent you this link, close it. To connect, start in your assistant.');
    elsif s.misses >= 5 then
        perform refuse(403, 'That was too many wrong codes. To connect, start again in your assistant.');
    end if;
    return s;
end $$;

CREATE FUNCTION my_assistants() RETURNS TABLE(agent text, name text, site text, connected_at timestamp with time zone)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT agents.name,
     a.name,
     a.site,
     a.connected_at
    FROM (assistants a
      JOIN agents ON ((agents.id = a.agent_id)))
   WHERE ((agents.owner_id = current_person()) AND is_connected(a.*))
   ORDER BY a.connected_at DESC, agents.id DESC;
END;
GRANT ALL ON FUNCTION my_assistants() TO scrubjay_gateway;

-- Anyone may register, so only the newest that nobody has signed in with are kept.
CREATE FUNCTION register_client(client text, here text, given jsonb) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    delete from oauth_clients where id in (
        select id from oauth_clients as c
        where not exists (select from assistants where client_id = c.id)
        order by registered_at desc offset 999);
    insert into oauth_clients (id, resource, registration) values (client, here, given);
end $$;
GRANT ALL ON FUNCTION register_client(client text, here text, given jsonb) TO scrubjay_api;

CREATE FUNCTION registered_client(client text, here text) RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT oauth_clients.registration FROM oauth_clients WHERE ((oauth_clients.id = registered_client.client) AND (oauth_clients.resource = registered_client.here)));
GRANT ALL ON FUNCTION registered_client(client text, here text) TO scrubjay_api;

-- A used token means that two parties hold it, unless it is one client's simultaneous requests.
CREATE FUNCTION renew_assistant(client text, used text, access text, refresh text) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    a assistants;
    agent agents;
begin
    select * into a from assistants
    where client_id = client and lineage_sha256 = lineage_of(used) for update;
    select * into agent from agents where id = a.agent_id;
    if not is_connected(a) or is_member(agent.owner_id) is not true then
        return false;
    elsif a.refresh_sha256 = secret_hash(used) then
        update assistants
        set access_sha256 = secret_hash(access), refresh_sha256 = secret_hash(refresh), renewed_at = clock()
        where agent_id = agent.id;
        return true;
    elsif a.renewed_at < clock() - interval '1 minute' then
        perform disconnect(agent.id);
        perform audit('assistant.disconnected', jsonb_build_object('name', agent.name));
        perform tell_owner(agent.id, format(
            'I disconnected your assistant %s, since someone may have copied its sign-in. '
            'To go on using it, connect it again.', agent.name));
    end if;
    return false;
end $$;
GRANT ALL ON FUNCTION renew_assistant(client text, used text, access text, refresh text) TO scrubjay_api;

-- Also for a token that has been used, which `renew_assistant` must get to see.
CREATE FUNCTION scopes_of_refresh(client text, refresh text) RETURNS jsonb
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (SELECT a.scopes FROM assistants a WHERE ((a.client_id = scopes_of_refresh.client) AND (a.lineage_sha256 = lineage_of(scopes_of_refresh.refresh)) AND is_connected(a.*)));
GRANT ALL ON FUNCTION scopes_of_refresh(client text, refresh text) TO scrubjay_api;

CREATE FUNCTION secret_hash(secret text) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN sha256(convert_to(secret, 'utf8'::name));

CREATE FUNCTION sign_in_request(wanted text, browser text) RETURNS jsonb
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN (lock_sign_in(wanted, browser)).request;
GRANT ALL ON FUNCTION sign_in_request(wanted text, browser text) TO scrubjay_api;

-- By either of its tokens.
CREATE FUNCTION sign_out(token text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT disconnect(agents.id) AS disconnect,
     audit('assistant.disconnected'::text, jsonb_build_object('name', agents.name)) AS audit
    FROM (assistants
      JOIN agents ON ((agents.id = assistants.agent_id)))
   WHERE ((assistants.access_sha256 = secret_hash(sign_out.token)) OR (assistants.lineage_sha256 = lineage_of(sign_out.token)));
END;
GRANT ALL ON FUNCTION sign_out(token text) TO scrubjay_api;

CREATE FUNCTION tell_owner(agent bigint, words text) RETURNS void
    LANGUAGE sql
    BEGIN ATOMIC
 SELECT add_errand(jsonb_build_object('kind', 'notice', 'personal', true, 'to_id', agents.owner_id, 'facts', jsonb_build_object('text', tell_owner.words))) AS add_errand
    FROM agents
   WHERE (agents.id = tell_owner.agent);
END;


-- =================================================================================================
-- Sync
-- =================================================================================================

-- Scheduled copies from a source into a scope, or to a git remote.
CREATE TABLE syncs (
    id bigint NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    address text NOT NULL,
    branch text,
    scope_ids bigint[] NOT NULL,
    all_shared boolean NOT NULL,
    owner_id bigint NOT NULL,
    period interval NOT NULL,
    due_at timestamp with time zone DEFAULT clock() NOT NULL,
    lease text,
    failures integer DEFAULT 0 NOT NULL,
    lost_at timestamp with time zone,
    worked_at timestamp with time zone,
    outcome text,
    folder text DEFAULT ''::text NOT NULL,
    url text,
    CONSTRAINT syncs_check CHECK (((kind = 'repository'::text) OR ((kind = 'git'::text) = (branch IS NOT NULL)))),
    CONSTRAINT syncs_check1 CHECK (((kind = 'git'::text) OR (cardinality(scope_ids) = 1))),
    CONSTRAINT syncs_check2 CHECK (((kind = 'git'::text) OR (NOT all_shared))),
    CONSTRAINT syncs_kind_check CHECK ((kind = ANY (ARRAY['notion'::text, 'drive'::text, 'repository'::text, 'folder'::text, 'confluence'::text, 'mailbox'::text, 'git'::text]))),
    CONSTRAINT syncs_period_check CHECK ((period >= '00:01:00'::interval))
);
ALTER TABLE syncs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME syncs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY syncs
    ADD CONSTRAINT syncs_lease_key UNIQUE (lease);
ALTER TABLE ONLY syncs
    ADD CONSTRAINT syncs_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX syncs_address_branch_idx ON syncs USING btree (address, branch) WHERE (kind = 'git'::text);
CREATE UNIQUE INDEX syncs_kind_address_folder_scope_ids_idx ON syncs USING btree (kind, address, folder, scope_ids) WHERE (kind <> 'git'::text);
CREATE UNIQUE INDEX syncs_lower_idx ON syncs USING btree (lower(name));
ALTER TABLE ONLY syncs
    ADD CONSTRAINT syncs_owner_id_fkey FOREIGN KEY (owner_id) REFERENCES people(id);
CREATE POLICY managed ON syncs FOR SELECT TO scrubjay_operator USING (( SELECT managing() AS managing));
ALTER TABLE syncs ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON TABLE syncs TO scrubjay_operator;

-- What a sync has fetched, by id and hash, and where to find what it skipped.
CREATE TABLE sync_items (
    sync_id bigint NOT NULL,
    id text NOT NULL,
    version text,
    children text[] NOT NULL,
    stored boolean NOT NULL,
    skipped text,
    fetched_at timestamp with time zone DEFAULT clock() NOT NULL,
    place text
);
ALTER TABLE ONLY sync_items
    ADD CONSTRAINT sync_items_pkey PRIMARY KEY (sync_id, id);
ALTER TABLE ONLY sync_items
    ADD CONSTRAINT sync_items_sync_id_fkey FOREIGN KEY (sync_id) REFERENCES syncs(id) ON DELETE CASCADE;
CREATE POLICY managed ON sync_items FOR SELECT TO scrubjay_operator USING (( SELECT managing() AS managing));
ALTER TABLE sync_items ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON TABLE sync_items TO scrubjay_operator;

-- Hands a sync the documents that were imported from a folder, with their approvals. Its next run
-- updates or removes each. Ids are made as in sync/sources/file_tree.py. Returns how many.
CREATE FUNCTION adopt_imported(wanted text, under text) RETURNS bigint
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 WITH imported AS (
          SELECT r.id,
             r.scope_id,
             (sync_origin(s.*) || ( SELECT string_agg("left"(encode(sha256(convert_to(p.part, 'utf8'::name)), 'hex'::text), 16), '-'::text ORDER BY p.n) AS string_agg
                    FROM string_to_table(inside.inside, '/'::text) WITH ORDINALITY p(part, n))) AS origin
            FROM (syncs s
              JOIN records r ON (((r.scope_id = s.scope_ids[1]) AND starts_with(r.origin, adopt_imported.under)))),
             LATERAL substr(r.origin, (length(adopt_imported.under) + 1)) inside(inside)
           WHERE ((lower(s.name) = lower(adopt_imported.wanted)) AND (s.kind = ANY (ARRAY['folder'::text, 'repository'::text])) AND (r.kind = 'document'::text) AND (r.found_in IS NULL) AND (r.outside IS DISTINCT FROM 'mail'::text) AND (inside.inside !~* '\.zip/|(^|/)\.'::text))
         ), doubled AS (
          DELETE FROM records r
            USING imported i
           WHERE ((r.id = i.id) AND (EXISTS ( SELECT
                    FROM records own
                   WHERE ((own.scope_id = i.scope_id) AND (own.origin = i.origin)))))
           RETURNING r.id
         ), adopted AS (
          UPDATE records r SET origin = i.origin
            FROM imported i
           WHERE ((r.id = i.id) AND (NOT (r.id IN ( SELECT doubled.id
                    FROM doubled))))
         )
  SELECT count(*) AS count
    FROM imported;
END;
GRANT ALL ON FUNCTION adopt_imported(wanted text, under text) TO scrubjay_operator;

CREATE FUNCTION doubt_synced(token text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 UPDATE sync_items SET version = NULL::text
   WHERE (sync_items.sync_id = ( SELECT held_sync.id
            FROM held_sync(doubt_synced.token) held_sync(id, name, kind, address, branch, scope_ids, all_shared, owner_id, period, due_at, lease, failures, lost_at, worked_at, outcome)
           WHERE (held_sync.kind = 'notion'::text)));
END;
GRANT ALL ON FUNCTION doubt_synced(token text) TO scrubjay_importer;

CREATE FUNCTION drop_synced(s syncs, item text) RETURNS bigint
    LANGUAGE sql
    BEGIN ATOMIC
 DELETE FROM sync_items
   WHERE ((sync_items.sync_id = (drop_synced.s).id) AND (sync_items.id = COALESCE(drop_synced.item, sync_items.id)));
 SELECT remove_records(scopes.name, (sync_origin(drop_synced.s) || COALESCE((drop_synced.item || '/'::text), ''::text)), '{}'::text[]) AS remove_records
    FROM scopes
   WHERE ((scopes.id = (drop_synced.s).scope_ids[1]) AND ((drop_synced.s).kind <> 'git'::text));
END;

-- `lost` is null when the run learnt nothing of whether its page or folder is within reach.
CREATE FUNCTION fail_sync(token text, cause text, wait interval, lost boolean, counted boolean) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    s syncs := held_sync(token);
begin
    update syncs
    set lease = null, outcome = cause, failures = failures + counted::integer,
        lost_at = case when lost then coalesce(lost_at, clock()) when lost is null then lost_at end,
        due_at = clock() + greatest(least(wait, interval '1 day'), least(
            period, interval '1 hour', interval '1 minute' * 4 ^ least(failures, 3)))
    where id = s.id returning * into s;
    if counted and s.failures >= 3 then
        perform report_sync(s, 'keeps failing. ' || cause);
    end if;
    -- A wrong token looks just the same, so its owner has had a day to say so.
    if lost and s.failures >= 3 and s.lost_at <= clock() - interval '1 day' then
        perform drop_synced(s, null);
    end if;
end $$;
GRANT ALL ON FUNCTION fail_sync(token text, cause text, wait interval, lost boolean, counted boolean) TO scrubjay_importer;
GRANT ALL ON FUNCTION fail_sync(token text, cause text, wait interval, lost boolean, counted boolean) TO scrubjay_worker;

CREATE FUNCTION finish_sync(token text, counts text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    s syncs := held_sync(token);
begin
    update syncs set lease = null, due_at = clock() + period, failures = 0, lost_at = null,
                     worked_at = clock(), outcome = counts
    where id = s.id;
    perform clear_trouble('sync:' || s.id, 'It works again.');
end $$;
GRANT ALL ON FUNCTION finish_sync(token text, counts text) TO scrubjay_importer;
GRANT ALL ON FUNCTION finish_sync(token text, counts text) TO scrubjay_worker;

CREATE FUNCTION forget_synced(token text, item text) RETURNS bigint
    LANGUAGE sql STRICT SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN drop_synced(held_sync(token), item);
GRANT ALL ON FUNCTION forget_synced(token text, item text) TO scrubjay_importer;

-- Makes it due, unless it is running: `due_at` is then the end of its lease.
CREATE FUNCTION hasten_sync(wanted bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    hastened text;
begin
    if not managing() then
        perform refuse(403, 'Only an admin may do that.');
    end if;
    update syncs set due_at = least(due_at, clock())
    where id = wanted and (lease is null or due_at <= clock()) returning name into hastened;
    if found then
        perform audit('sync.hastened', jsonb_build_object('name', hastened));
    end if;
end $$;
GRANT ALL ON FUNCTION hasten_sync(wanted bigint) TO scrubjay_operator;
GRANT ALL ON FUNCTION hasten_sync(wanted bigint) TO scrubjay_gateway;

-- Renews the lease, and keeps it from passing to another until this transaction ends.
CREATE FUNCTION held_sync(token text) RETURNS syncs
    LANGUAGE plpgsql
    AS $$
declare
    s syncs;
begin
    update syncs as c set due_at = clock() + interval '2 minutes'
    where lease = token and runs_here(c) returning * into s;
    if not found then
        perform refuse(409, 'It was changed, removed or taken over while it ran.');
    end if;
    return s;
end $$;

-- The one that is longest due or, due or not, the one named. Null if there is none to take.
CREATE FUNCTION lease_sync(wanted text) RETURNS jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    s syncs;
begin
    select * into s from syncs as c
    where runs_here(c) and lower(name) = lower(coalesce(wanted, name))
      and (due_at <= clock() or (wanted is not null and lease is null))
    order by due_at limit 1 for no key update skip locked;
    if not found then
        return null;
    end if;
    -- A lease that ran out is a run that crashed.
    if s.lease is not null and s.failures >= 2 then
        perform report_sync(s, 'keeps being cut short. The server may be out of memory.');
    end if;
    update syncs set failures = failures + (lease is not null)::integer, lease = new_id(),
                     due_at = clock() + interval '2 minutes'
    where id = s.id returning * into s;
    return to_jsonb(s) || jsonb_build_object(
        'origin', sync_origin(s), 'scopes', array(select name from sync_scopes(s) order by name));
end $$;
GRANT ALL ON FUNCTION lease_sync(wanted text) TO scrubjay_importer;
GRANT ALL ON FUNCTION lease_sync(wanted text) TO scrubjay_worker;

-- Every sync and export, for an admin or the operator.
CREATE FUNCTION list_syncs() RETURNS TABLE(id bigint, name text, kind text, address text, branch text, folder text, scopes text[], all_shared boolean, owner text, period interval, running boolean, due_at timestamp with time zone, failures integer, worked_at timestamp with time zone, outcome text)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    if not managing() then
        perform refuse(403, 'Only an admin may do that.');
    end if;
    return query
    select s.id, s.name, s.kind, s.address, s.branch, s.folder,
           array(select c.name from scopes as c where c.id = any(s.scope_ids) order by c.name),
           s.all_shared, p.name, s.period, s.lease is not null and s.due_at > clock(), s.due_at,
           s.failures, s.worked_at, s.outcome
    from syncs as s join people as p on p.id = s.owner_id order by s.name;
end $$;
GRANT ALL ON FUNCTION list_syncs() TO scrubjay_operator;
GRANT ALL ON FUNCTION list_syncs() TO scrubjay_gateway;

CREATE FUNCTION memories_to_export(token text, scope_name text, after text) RETURNS SETOF jsonb
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    scope bigint := scope_to_export(token, scope_name);
begin
    return query
    -- What a version replaces may lie in another scope.
    select (select jsonb_agg(to_jsonb(p) - 'replaces' order by number desc)
            from proposals as p where p.id = m.id)
    from memories as m where m.scope_id = scope and not m.erased and m.id > after
    order by m.id limit 200;
end $$;
GRANT ALL ON FUNCTION memories_to_export(token text, scope_name text, after text) TO scrubjay_worker;

CREATE FUNCTION note_synced(token text, given jsonb) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 INSERT INTO sync_items (sync_id, id, version, children, stored, skipped, place)  SELECT s.id,
             i.id,
             i.version,
             i.children,
             i.stored,
             i.skipped,
             i.place
            FROM held_sync(note_synced.token) s(id, name, kind, address, branch, scope_ids, all_shared, owner_id, period, due_at, lease, failures, lost_at, worked_at, outcome, folder, url),
             jsonb_populate_record(NULL::sync_items, note_synced.given) i(sync_id, id, version, children, stored, skipped, fetched_at, place) ON CONFLICT(sync_id, id) DO UPDATE SET version = excluded.version, children = excluded.children, stored = excluded.stored, skipped = excluded.skipped, place = excluded.place, fetched_at = clock();
END;
GRANT ALL ON FUNCTION note_synced(token text, given jsonb) TO scrubjay_importer;

CREATE FUNCTION record_ids_to_export(token text, scope_name text) RETURNS bigint[]
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    scope bigint := scope_to_export(token, scope_name);
begin
    return array(select id from records where scope_id = scope
                 order by source, kind = 'document', dated_at, id);
end $$;
GRANT ALL ON FUNCTION record_ids_to_export(token text, scope_name text) TO scrubjay_worker;

CREATE FUNCTION records_to_export(token text, scope_name text, wanted bigint[]) RETURNS TABLE(id bigint, kind text, source text, title text, url text, author text, dated_at timestamp with time zone, outside text, approved_by text, text text)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    scope bigint := scope_to_export(token, scope_name);
begin
    return query
    select r.id, r.kind, r.source, r.title, r.url, r.author, r.dated_at, r.outside,
           case when r.approved_sha256 = r.sha256 then name_of(r.approved_by) end, r.text
    from unnest(wanted) with ordinality as w (id, place) join records as r on r.id = w.id
    where r.scope_id = scope order by place;
end $$;
GRANT ALL ON FUNCTION records_to_export(token text, scope_name text, wanted bigint[]) TO scrubjay_worker;

-- Returns how many records went with it.
CREATE FUNCTION remove_sync(wanted bigint) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    s syncs;
begin
    delete from syncs where id = wanted returning * into s;
    perform clear_trouble('sync:' || s.id, 'It was removed.');
    perform audit('sync.removed', jsonb_build_object('name', s.name));
    return coalesce(drop_synced(s, null), 0);
end $$;
GRANT ALL ON FUNCTION remove_sync(wanted bigint) TO scrubjay_operator;

CREATE FUNCTION renew_sync(token text) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT held_sync(token) AS held_sync;
END;
GRANT ALL ON FUNCTION renew_sync(token text) TO scrubjay_importer;
GRANT ALL ON FUNCTION renew_sync(token text) TO scrubjay_worker;

CREATE FUNCTION report_late_syncs() RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT report_sync(s.*, format('is over an hour late. Check that the %s worker is running.'::text,
         CASE s.kind
             WHEN 'git'::text THEN 'index'::text
             ELSE 'sync'::text
         END)) AS report_sync
    FROM syncs s
   WHERE ((s.due_at < (clock() - '01:00:00'::interval)) AND (NOT (EXISTS ( SELECT
            FROM blockers
           WHERE ((blockers.key = ('sync:'::text || s.id)) AND (blockers.agent_id IS NULL) AND (COALESCE(blockers.resolved_at, 'infinity'::timestamp with time zone) > (clock() - '1 day'::interval)) AND (COALESCE(blockers.resolved_at, 'infinity'::timestamp with time zone) > s.due_at))))));
END;
GRANT ALL ON FUNCTION report_late_syncs() TO scrubjay_worker;

-- To its owner first, and then to the admins.
CREATE FUNCTION report_sync(s syncs, trouble text) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    topic text := 'sync:' || s.id;
    words text := left(format(
        case s.kind when 'git' then 'The git export "%s" %s' else 'The sync "%s" %s' end,
        s.name, trouble), 2000);
    owner bigint := (select person_id from memberships
                     where person_id = s.owner_id and membership <> 'gone');
    b blockers;
begin
    perform pg_advisory_xact_lock(hashtext('blocker'), hashtext(topic));
    update blockers set summary = words
    where key = topic and agent_id is null and status <> 'resolved';
    if found or owner is null then
        perform report_trouble(topic, words);
        return;
    end if;
    insert into blockers (owner_id, holder_id, key, summary, options, urgent, written_down, due_at)
    values (owner, owner, topic, words, '{}', false, false, clock()) returning * into b;
    perform climb(b, 0);
end $$;

CREATE FUNCTION runs_here(s syncs) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (SESSION_USER = CASE (s).kind WHEN 'git'::text THEN 'scrubjay_worker'::text ELSE 'scrubjay_importer'::text END);

-- The only way that a worker reads whole scopes: a page at a time, of those an operator chose.
CREATE FUNCTION scope_to_export(token text, scope_name text) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
declare
    s syncs := held_sync(token);
    scope bigint := (select id from sync_scopes(s) where name = scope_name and s.kind = 'git');
begin
    if scope is null then
        perform refuse(403, 'That scope is not part of this export.');
    end if;
    return scope;
end $$;

-- Under a name already in use, it changes the owner, the period, the links, a repository's branch
-- and what an export holds.
CREATE FUNCTION set_sync(given jsonb, scope_names text[]) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    wanted syncs := jsonb_populate_record(null::syncs, given);
    twin text;
begin
    wanted.scope_ids := array(select distinct scope_to_import_into(n) from unnest(scope_names) as n);
    wanted.folder := coalesce(wanted.folder, '');
    perform pg_advisory_xact_lock(hashtext('syncs'), 0);
    select name into twin from syncs
    where (kind, address, folder) = (wanted.kind, wanted.address, wanted.folder)
      and case kind when 'git' then branch = wanted.branch else scope_ids = wanted.scope_ids end;
    if lower(twin) <> lower(wanted.name) then
        perform refuse(409, format('"%s" already does that.', twin));
    elsif twin is null and exists (select from syncs where lower(name) = lower(wanted.name)) then
        perform refuse(409, format('The name "%s" is taken.', wanted.name));
    end if;
    insert into syncs (name, kind, address, branch, folder, url, scope_ids, all_shared, owner_id,
                       period)
    values (wanted.name, wanted.kind, wanted.address, wanted.branch, wanted.folder, wanted.url,
            wanted.scope_ids, wanted.all_shared, wanted.owner_id, wanted.period)
    on conflict (lower(name)) do update
    -- A run under way loses its lease, and with it any scope that was taken out.
    set scope_ids = excluded.scope_ids, all_shared = excluded.all_shared,
        branch = coalesce(excluded.branch, syncs.branch), url = coalesce(excluded.url, syncs.url),
        owner_id = excluded.owner_id, period = excluded.period, due_at = clock(), lease = null;
    perform audit('sync.set', given || jsonb_build_object('scopes', scope_names));
end $$;
GRANT ALL ON FUNCTION set_sync(given jsonb, scope_names text[]) TO scrubjay_operator;

-- An item's id is what follows the third slash, so an address that holds slashes is hashed.
CREATE FUNCTION sync_origin(s syncs) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN ((((s).kind || '://'::text) || CASE WHEN ((s).kind = ANY (ARRAY['notion'::text, 'drive'::text, 'git'::text])) THEN (s).address ELSE encode(sha256(convert_to((((s).address || '
'::text) || (s).folder), 'utf8'::name)), 'hex'::text) END) || '/'::text);

CREATE FUNCTION sync_scopes(s syncs) RETURNS SETOF scopes
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 SELECT scopes.id,
     scopes.name,
     scopes.kind,
     scopes.person_id,
     scopes.review_platform,
     scopes.review_channel,
     scopes.second_person,
     scopes.approved_only,
     scopes.may_leave
    FROM scopes
   WHERE ((scopes.id = ANY ((sync_scopes.s).scope_ids)) OR ((sync_scopes.s).all_shared AND (scopes.kind <> ALL (ARRAY['private'::text, 'channel'::text]))));
END;

-- With no version where it must be fetched again: its records are gone, or for a week it has been
-- skipped or, since Notion does not date every change, has not been read there.
CREATE FUNCTION synced_items(token text) RETURNS TABLE(id text, version text, children text[], skipped text, place text, stored boolean)
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    s syncs := held_sync(token);
begin
    return query
    select coalesce(i.id, held.item),
           case when i.stored and held.item is null then null
                when (s.kind <> 'notion' and i.stored) or i.fetched_at > clock() - interval '7 days'
                then i.version end,
           coalesce(i.children, '{}'), i.skipped, i.place, held.item is not null
    from (select * from sync_items where sync_id = s.id) as i
    -- A crash can leave a record that was never noted.
    full join (
        select distinct split_part(coalesce(found_in, origin), '/', 4) as item from records
        where scope_id = s.scope_ids[1] and starts_with(coalesce(found_in, origin), sync_origin(s))
    ) as held on held.item = i.id;
end $$;
GRANT ALL ON FUNCTION synced_items(token text) TO scrubjay_importer;


-- =================================================================================================
-- Erasure
-- =================================================================================================

-- Hashes of what was erased or deleted, so that it is not brought back.
CREATE TABLE tombstones (
    sha256 bytea NOT NULL
);
ALTER TABLE ONLY tombstones
    ADD CONSTRAINT tombstones_pkey PRIMARY KEY (sha256);
CREATE POLICY nobody ON tombstones USING (false);
ALTER TABLE tombstones ENABLE ROW LEVEL SECURITY;

CREATE FUNCTION begin_erasure() RETURNS void
    LANGUAGE plpgsql
    AS $$
begin
    if not is_admin() then
        perform refuse(403, 'Only an admin may erase.');
    end if;
    perform set_config('scrubjay.erasing', 'on', true);
    delete from kept_replies;
end $$;

-- Here `errands` may hold blockers' ids too.
CREATE FUNCTION copies_sent(versions bigint[], errands text[]) RETURNS SETOF text
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 SELECT DISTINCT format('A card sent to %s by %s'::text, name_of(d.person_id), d.route) AS format
    FROM deliveries d
   WHERE (((d.version_id = ANY (copies_sent.versions)) OR (d.errand_id = ANY (copies_sent.errands)) OR (d.blocker_id = ANY (copies_sent.errands)) OR (d.blocker_id IN ( SELECT advice.blocker_id
            FROM advice
           WHERE (advice.version_id = ANY (copies_sent.versions))))) AND (d.attempts > 0) AND d.with_content AND (d.person_id IS NOT NULL) AND (NOT (EXISTS ( SELECT
            FROM routes r
           WHERE (is_chat(r.route) AND ((r.person_id = d.person_id) AND (r.route = d.route) AND (r.address = d.address)))))));
END;

CREATE FUNCTION drop_erased_author() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
begin
    if buried('author', new.author) then
        new.author := null;
    end if;
    return new;
end $$;

CREATE FUNCTION erase_memory(wanted text) RETURNS SETOF text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    words text[];
begin
    perform begin_erasure();
    perform from memories where id = wanted and not erased for no key update;
    if not found then
        perform refuse(404, 'There is no such memory.');
    end if;
    words := array(select text from versions where memory_id = wanted);
    return query select wipe_memory(wanted);
    return query select wipe_copies(words);
    perform audit('memory.erased', jsonb_build_object('id', wanted));
end $$;
GRANT ALL ON FUNCTION erase_memory(wanted text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION erase_memory(wanted text) TO scrubjay_operator;

-- Their private scope, what they wrote, their accounts, and their name wherever it is kept.
CREATE FUNCTION erase_person(wanted bigint) RETURNS SETOF text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $_$
declare
    stand_in constant text := 'an erased person';
    selves bigint[] := array(select id from people where wanted in (id, merged_into));
    names text[] := (
        select array_agg(n) from people,
        unnest(array[name, regexp_replace(name, ' \(merged \d+\)$', ''), display_name]) as n
        where id = any(selves) and n is not null);
    -- Where only a name was kept, one that somebody else bears too could be either's.
    sole text[] := array(
        select n from unnest(names) as n where plain_words(n) not in (
            select plain_words(name_of(id)) from people where id <> all(selves)
            union select plain_words(name) from agents));
    own bigint[] := array(select id from scopes where person_id = wanted);
    accounts text[] := array(select address from identities where person_id = wanted);
    words text[] := array(select text from versions join memories as m on m.id = memory_id
                          where m.scope_id = any(own) or person_id = wanted);
    called text;
begin
    perform begin_erasure();
    if names is null or wanted = current_person() then
        perform refuse(400, 'An admin can erase another person, but not themselves.');
    elsif exists (select from agents where owner_id = wanted) then
        perform refuse(409, 'They own agents. Deactivate them with an heir first.');
    end if;
    insert into tombstones
    select stone('author', n) from unnest(sole) as n
    union select stone('account', a) from unnest(accounts) as a on conflict do nothing;
    return query select wipe_memory(id) from memories where scope_id = any(own) or person_id = wanted;
    return query
    select wipe_record(id, false) from records left join messages on record_id = id
    where records.scope_id = any(own) or speaker_id = any(selves) or account = any(accounts);
    -- A document belongs to the team, whoever changed it last, so it only loses the name.
    return query
    with unsigned as (
        update records set author = null where kind = 'document' and buried('author', author)
        returning source, scope_id)
    select format('A document that they wrote, kept without their name: %s in %s', source, name)
    from unsigned join scopes on id = scope_id where holds(current_person(), scope_id, 'reader');
    return query select wipe_errands(array(
        select id from errands where array[from_id, case when personal then to_id end] && selves
                                  or facts ->> 'guest' = any(sole)));
    return query select wipe_copies(words);
    return query select wipe_blockers(array(select id from blockers where scope_id = any(own)));

    update blockers set resolved_note = null where holder_id = any(selves);
    foreach called in array names loop
        update blockers set summary = replace(summary, format('"%s"', called), stand_in)
        where agent_id is null and strpos(summary, format('"%s"', called)) > 0;
    end loop;
    update versions set proposed_by = stand_in where author_id = any(selves) and proposed_by = any(names);
    update decisions set decided_by = stand_in, reason = null where person_id = any(selves);
    update verifications set verified_by = stand_in, how = '(erased)' where person_id = any(selves);
    update evidence set attached_by = stand_in where attached_by = any(sole);
    perform redraw(id, null) from versions
    where memory_id in (select memory_id from versions left join decisions on version_id = id
                        where array[author_id, person_id] && selves);
    perform redraw(null, id) from blockers
    where wanted in (owner_id, holder_id) or agent_id is null and strpos(summary, stand_in) > 0
       or previous_id in (select id from blockers where holder_id = any(selves));
    perform redraw(null, id) from errands where closed_by = wanted;
    delete from held_texts where person_id = any(selves);
    delete from chat_events where event ->> 'account' = any(accounts);
    delete from identities where person_id = wanted;
    delete from grants where person_id = wanted;
    update deliveries set address = '' where person_id = wanted;
    update scopes set name = 'private/erased-' || id where id = any(own);
    update people set name = 'erased-' || id, display_name = stand_in, admin = false,
                      time_zone = null, deactivated_at = clock()
    where id = any(selves);
    update audit_log set actor = stand_in where actor = any(sole);
    update audit_log set detail = detail - '{name, display_name, address, time_zone}'::text[]
    where to_jsonb(selves) @> (detail -> case when action like 'people.%' then 'id' else 'person_id' end);
    perform audit('person.erased', jsonb_build_object('id', wanted));

    return next 'Their own messages in chat, and the cards in their DMs';
    if not names <@ sole then
        return next 'Their name on documents, evidence and the audit log, since another bears it too';
    end if;
    return query
    select format('Messages under their name from %s, kept since they may be a namesake''s: %s in %s',
                  coalesce('the account ' || account, 'an unknown account'), count(*), place)
    from records as r left join messages on record_id = r.id, lateral (
        select case when holds(current_person(), id, 'reader') then name
                    else 'scopes that you may not read' end
        from scopes where id = r.scope_id) as shown (place)
    where kind <> 'document' and speaker_id is null
      and plain_words(author) in (select plain_words(n) from unnest(names) as n)
      and not exists (select from identities where address = account)
    group by account, place;
    return query
    select format('Others'' words that name them: %s in %s', place, scopes.name) from (
        select source, scope_id, text from records
        union all select 'memory ' || memory_id, scope_id, text from versions
    ) as written (place, scope_id, text) join scopes on scopes.id = scope_id
    where holds(current_person(), scope_id, 'reader') and exists (
        select from unnest(names) as n
        where text ~* ('\m' || regexp_replace(n, '\W', '\\\&', 'g') || '\M'));
end $_$;
GRANT ALL ON FUNCTION erase_person(wanted bigint) TO scrubjay_gateway;
GRANT ALL ON FUNCTION erase_person(wanted bigint) TO scrubjay_operator;

CREATE FUNCTION erase_record(wanted bigint) RETURNS SETOF text
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    this records;
begin
    perform begin_erasure();
    select * into this from records where id = wanted for update;
    if not found then
        perform refuse(404, 'There is no such document.');
    end if;
    -- The same document may have been imported into another scope too.
    return query select wipe_record(id) from records
                 where id = wanted or sha256 = this.sha256 and this.kind = 'document';
    return query select wipe_copies(array[this.text]);
    perform audit('record.erased', jsonb_build_object('id', wanted));
end $$;
GRANT ALL ON FUNCTION erase_record(wanted bigint) TO scrubjay_gateway;
GRANT ALL ON FUNCTION erase_record(wanted bigint) TO scrubjay_operator;

-- `erased` is in plain words. A text of a few letters is part of too much else to count.
CREATE FUNCTION holds_words(candidate text, erased text[]) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (EXISTS (SELECT FROM plain_words(holds_words.candidate) plain(plain), unnest(holds_words.erased) words(words) WHERE ((plain.plain = words.words) OR ((length(words.words) >= 8) AND (strpos(plain.plain, words.words) > 0)))));

CREATE FUNCTION quoted_in(memory text, record bigint) RETURNS SETOF text
    LANGUAGE sql
    BEGIN ATOMIC
 WITH gone AS (
          DELETE FROM shown_answers
           WHERE ((shown_answers.memory_id = quoted_in.memory) OR (shown_answers.record_id = quoted_in.record))
           RETURNING shown_answers.platform,
             shown_answers.channel,
             shown_answers.to_all,
             shown_answers.scope_id,
             shown_answers.memory_id,
             shown_answers.record_id
         )
  SELECT DISTINCT format('Answers already given in %s#%s'::text, gone.platform, gone.channel) AS format
    FROM gone;
END;

-- It holds the erased words, or is a sentence taken from them.
CREATE FUNCTION repeats(candidate text, erased text[], shortest integer DEFAULT 20) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (holds_words(candidate, erased) OR (EXISTS (SELECT FROM plain_words(repeats.candidate) plain(plain), unnest(repeats.erased) words(words) WHERE ((length(plain.plain) >= repeats.shortest) AND (strpos(words.words, plain.plain) > 0)))));

-- Each goes on climbing without its words, since something is still stuck.
CREATE FUNCTION wipe_blockers(wiped text[]) RETURNS SETOF text
    LANGUAGE sql
    BEGIN ATOMIC
 UPDATE blockers SET summary = '(erased)'::text, detail = NULL::text, options = '{}'::text[], resolved_option = NULL::text, resolved_note = NULL::text
   WHERE (blockers.id = ANY (wipe_blockers.wiped));
 UPDATE blocker_events SET note = NULL::text
   WHERE ((blocker_events.blocker_id = ANY (wipe_blockers.wiped)) AND (blocker_events.note IS NOT NULL));
 SELECT redraw(NULL::bigint, blockers.id) AS redraw
    FROM blockers
   WHERE ((blockers.id = ANY (wipe_blockers.wiped)) OR (blockers.previous_id = ANY (wipe_blockers.wiped)));
 SELECT copies_sent('{}'::bigint[], wiped) AS copies_sent;
END;

-- Returns what it leaves. A new table that keeps anyone's words belongs here.
CREATE FUNCTION wipe_copies(words text[]) RETURNS SETOF text
    LANGUAGE plpgsql
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $_$
declare
    erased text[] := array(select distinct plain_words(w) from unnest(words) as w
                           where plain_words(w) not in ('', '(erased)'));
    holding bigint[];
begin
    if erased = '{}' then
        return;
    end if;
    holding := array(select id from records where holds_words(text, erased));
    return query select wipe_record(id) from records where id = any(holding) and kind = 'conversation';
    return query select wipe_from_blockers(erased);
    perform wipe_from_notes(erased);
    return query select wipe_errands(array(
        select distinct id from errands, unnest('{text, question, subject, reason}'::text[]) as field
        where repeats(facts ->> field, erased)));
    delete from findings where repeats(text, erased) or repeats(quote, erased);
    delete from held_texts where repeats(fields ->> 'text', erased) or repeats(fields ->> 'excerpt', erased);
    update chat_events set event = event - 'forwards' || '{"text": ""}'
    where exists (select from jsonb_path_query(event, 'strict $.**.text') as said
                  where repeats(said #>> '{}', erased));
    return query
    select case when holds(current_person(), scope_id, 'reader')
                then format('%s in %s, which says it too', place, name)
                else 'Something in a scope that you may not read, which says it too' end
    from (select format('Record %s, %s,', id, source), scope_id from records where id = any(holding)
          union select 'Memory ' || memory_id, scope_id from versions
          where repeats(text, erased) and plain_words(text) <> all(erased)
    ) as kept (place, scope_id) join scopes on scopes.id = scope_id;
end $_$;

CREATE FUNCTION wipe_errands(wiped text[]) RETURNS SETOF text
    LANGUAGE sql
    BEGIN ATOMIC
 UPDATE errands SET facts = '{}'::jsonb, memory_ids = '{}'::text[], outcome = 'Erased'::text, closed_by = NULL::bigint
   WHERE (errands.id = ANY (wipe_errands.wiped));
 SELECT withdraw(NULL::bigint, errand.errand) AS withdraw
    FROM unnest(wipe_errands.wiped) errand(errand);
 SELECT copies_sent('{}'::bigint[], wiped) AS copies_sent;
END;

CREATE FUNCTION wipe_from_blockers(erased text[]) RETURNS SETOF text
    LANGUAGE plpgsql
    AS $$
declare
    changed text[];
begin
    -- An agent's own report is not silenced for good because an erased page once quoted it.
    insert into tombstones
    select stone('blocker', said) from blockers, unnest(array[summary, detail]) as said
    where holds_words(said, erased) or written_down and repeats(said, erased, 1)
       or said = detail and holds_words(call_words(blockers), erased)
    on conflict do nothing;
    return query select wipe_blockers(array(
        select id from blockers
        where repeats(summary, erased, case when written_down then 1 else 20 end)));
    with cleared as (
        update blockers
        set detail = case when not repeats(coalesce(call_words(blockers), detail), erased)
                          then detail end,
            -- In place, since buttons already sent point into the list.
            options = array(select case when repeats(way, erased) then '(erased)' else way end
                            from unnest(options) with ordinality as listed (way, place)
                            order by place),
            resolved_option = case when not repeats(resolved_option, erased) then resolved_option end,
            resolved_note = case when not repeats(resolved_note, erased) then resolved_note end
        where exists (select from unnest(options || array[detail, call_words(blockers),
                                                          resolved_option, resolved_note])
                      as said where repeats(said, erased))
        returning id
    ), noted as (
        update blocker_events set note = null where note is not null and repeats(note, erased)
        returning blocker_id)
    select array_agg(id) into changed from (table cleared union table noted) as both_kinds;
    perform redraw(null, id) from blockers where id = any(changed) or previous_id = any(changed);
    return query select copies_sent('{}', changed);
end $$;

-- Notes on other memories. Their own words are the admin's to judge, and are only listed.
CREATE FUNCTION wipe_from_notes(erased text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
declare
    changed bigint[];
begin
    with reasons as (
        update versions set reason = case when not repeats(reason, erased) then reason end,
                            excerpt = case when not repeats(excerpt, erased) then excerpt end
        where repeats(reason, erased) or repeats(excerpt, erased) returning id
    ), rejections as (
        update decisions set reason = null where repeats(reason, erased) returning version_id
    ), checks as (
        update verifications set how = '(erased)' where repeats(how, erased) returning version_id)
    select array_agg(id) into changed
    from (table reasons union table rejections union table checks) as noted;
    perform redraw(version, null) from unnest(changed) as version;
    delete from evidence where repeats(quote, erased);
end $$;

CREATE FUNCTION wipe_memory(wanted text) RETURNS SETOF text
    LANGUAGE plpgsql
    AS $$
declare
    held bigint[] := array(select id from versions where memory_id = wanted);
    words text[] := array(select text from versions where memory_id = wanted);
    noted text[] := array(select plain_words(concat(text, ' ', reason)) from versions
                          where memory_id = wanted);
    links text[] := array(select url from versions where memory_id = wanted);
    turn bigint;
begin
    update memories set erased = true, pinned = false where id = wanted and not erased
    returning record_id into turn;
    if not found then
        return;
    end if;
    insert into tombstones select stone('text', w) from unnest(words) as w on conflict do nothing;
    perform end_version(version, 'erased') from unnest(held) as version;
    update versions set text = '(erased)', reason = null, excerpt = null, url = null,
                        anchor_path = null
    where id = any(held);
    update decisions set reason = null where version_id = any(held);
    update verifications set how = '(erased)' where version_id = any(held);
    delete from evidence where memory_id = wanted;
    -- The turn, the message or the blocker that it was made from, and a blocker made from it.
    return query select wipe_record(id) from records
                 where id = turn or kind = 'thread' and url = any(links) and repeats(text, noted, 1);
    insert into tombstones select stone('blocker', summary) from blockers
    where written_down and repeats(summary, noted, 1) on conflict do nothing;
    return query select wipe_blockers(array(
        select id from blockers
        where lesson_id = wanted or written_down and repeats(summary, noted, 1)));
    -- Other cards showed it too, as a hint or as what they replace.
    perform redraw(id, null) from versions
    where replaces && held or id in (select version_id from hints where other_id = any(held));
    perform withdraw(version, null) from unnest(held) as version;
    return query select wipe_errands(array(select id from errands where wanted = any(memory_ids)));
    return query select copies_sent(held, '{}') union select quoted_in(wanted, null);
    -- A memory that never said anything else goes too. One that did is the admin's to judge.
    return query select wipe_memory(memory_id) from versions group by memory_id
                 having bool_and(plain_words(text) in (select plain_words(w) from unnest(words) as w));
    return query
    select distinct case when holds(current_person(), scope_id, 'reader')
        then format('Memory %s in %s, which repeats it or stands in its line', id, scope)
        else 'A memory in a scope that you may not read, which repeats it' end
    from proposals
    where not erased and (
        plain_words(text) in (select plain_words(w) from unnest(words) as w)
        or holds(current_person(), scope_id, 'reader') and version_id in (
            select id from versions where versions.replaces && held
            union select unnest(versions.replaces) from versions where id = any(held)));
end $$;

CREATE FUNCTION wipe_record(wanted bigint, for_its_words boolean DEFAULT true) RETURNS SETOF text
    LANGUAGE plpgsql
    AS $$
declare
    held records;
    quoting bigint[];
begin
    return query select wipe_errands(array(select id from errands where record_id = wanted));
    delete from records where id = wanted returning * into held;
    if not found then
        return;
    end if;
    insert into tombstones
    select stone('text', held.text) where for_its_words or held.kind = 'document'
    union select stone('origin', held.origin) where for_its_words or held.kind <> 'thread'
    on conflict do nothing;
    with cleared as (
        update versions set excerpt = null where strpos(held.text, excerpt) > 0 returning id)
    select array_agg(id) into quoting from cleared;
    perform redraw(version, null) from unnest(quoting) as version;
    return query select quoted_in(null, wanted);
    return next case held.kind when 'conversation' then 'The transcript of the conversation'
                               when 'thread' then 'The message in chat, or the export that held it'
                               else 'The file it was imported from' end;
end $$;


-- =================================================================================================
-- Scrubjay's own health
-- =================================================================================================

-- When each kind of process last showed life, and the routes it can send by.
CREATE TABLE pulses (
    process text NOT NULL,
    at timestamp with time zone NOT NULL,
    routes text[] NOT NULL
);
ALTER TABLE ONLY pulses
    ADD CONSTRAINT pulses_pkey PRIMARY KEY (process);
CREATE POLICY nobody ON pulses USING (false);
ALTER TABLE pulses ENABLE ROW LEVEL SECURITY;

-- The state of the test record that is written and searched for over and over.
CREATE TABLE canary (
    only_one boolean DEFAULT true NOT NULL,
    due_at timestamp with time zone DEFAULT clock() NOT NULL,
    front_id bigint,
    front_since timestamp with time zone DEFAULT clock() NOT NULL,
    CONSTRAINT canary_only_one_check CHECK (only_one)
);
ALTER TABLE ONLY canary
    ADD CONSTRAINT canary_pkey PRIMARY KEY (only_one);
ALTER TABLE canary ENABLE ROW LEVEL SECURITY;
CREATE POLICY nobody ON canary USING (false);

-- What the admins of a team that has upgraded are still to be told.
CREATE TABLE upgrade_notices (
    topic text NOT NULL,
    summary text NOT NULL
);
ALTER TABLE ONLY upgrade_notices
    ADD CONSTRAINT upgrade_notices_pkey PRIMARY KEY (topic);
CREATE POLICY nobody ON upgrade_notices USING (false);
ALTER TABLE upgrade_notices ENABLE ROW LEVEL SECURITY;

-- The migrations that have been applied.
CREATE TABLE migrations (
    number integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (number);
GRANT SELECT ON TABLE migrations TO scrubjay_api;
GRANT SELECT ON TABLE migrations TO scrubjay_gateway;
GRANT SELECT ON TABLE migrations TO scrubjay_importer;
GRANT SELECT ON TABLE migrations TO scrubjay_operator;
GRANT SELECT ON TABLE migrations TO scrubjay_worker;

-- Names agents and rotations too, so that an entry can be read as a sentence.
CREATE FUNCTION audit_entries(before bigint, most integer) RETURNS TABLE(id bigint, at timestamp with time zone, actor text, action text, detail jsonb)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 SELECT a.id,
     a.at,
     COALESCE(a.actor, replace(a.login, 'scrubjay_'::text, 'the '::text)) AS "coalesce",
     a.action,
     jsonb_strip_nulls(((a.detail - '{person_id,scope_id,by}'::text[]) || jsonb_build_object('person', ( SELECT people.name
            FROM people
           WHERE (people.id = ((a.detail ->> 'person_id'::text))::bigint)), 'scope', ( SELECT scopes.name
            FROM scopes
           WHERE (scopes.id = ((a.detail ->> 'scope_id'::text))::bigint)), 'agent', ( SELECT agents.name
            FROM agents
           WHERE (agents.id = ((a.detail ->> 'agent_id'::text))::bigint)), 'rotation', ( SELECT rotations.name
            FROM rotations
           WHERE (rotations.id = ((a.detail ->> 'rotation_id'::text))::bigint))))) AS jsonb_strip_nulls
    FROM audit_log a
   WHERE (managing() AND ((audit_entries.before IS NULL) OR (a.id < audit_entries.before)))
   ORDER BY a.id DESC
  LIMIT audit_entries.most;
END;
GRANT ALL ON FUNCTION audit_entries(before bigint, most integer) TO scrubjay_gateway;
GRANT ALL ON FUNCTION audit_entries(before bigint, most integer) TO scrubjay_operator;

-- Returns the audit entry that opens the scope to this admin, for five minutes.
CREATE FUNCTION begin_inspection(scope_name text) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    scope bigint := (select id from scopes where name = scope_name);
begin
    if not is_admin() then
        perform refuse(403, 'Only an admin may do that.');
    elsif scope is null then
        perform refuse(404, format('There is no scope "%s".', scope_name));
    end if;
    perform audit('scope.inspected', jsonb_build_object('scope_id', scope, 'by', current_person()));
    return currval('audit_log_id_seq');
end $$;
GRANT ALL ON FUNCTION begin_inspection(scope_name text) TO scrubjay_gateway;
GRANT ALL ON FUNCTION begin_inspection(scope_name text) TO scrubjay_operator;

-- The words are fixed here: the HTTP login may not send the admins what it likes.
CREATE FUNCTION finish_canary(fault text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    if fault is null then
        perform clear_trouble('canary', 'A test record was written, indexed and found again.');
    else
        perform report_trouble('canary', case fault
            when 'index' then 'Indexing has stood still for ten minutes, so new text is found '
                              'only by keyword.'
            else 'Search did not find a test record, so questions may be going unanswered.'
        end || ' Run `scrubjay doctor` on the server.');
    end if;
end $$;
GRANT ALL ON FUNCTION finish_canary(fault text) TO scrubjay_api;

CREATE FUNCTION gauges(model text) RETURNS TABLE(waiting_passages bigint, index_lag double precision, oldest_proposal double precision, oldest_blocker double precision, failed_deliveries bigint, failing_deliveries bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
 WITH waiting AS (
          SELECT passages.id,
             passages.scope_id,
             passages.record_id,
             passages.version_id,
             passages.start,
             passages.text,
             passages.line,
             passages.place,
             passages.heading,
             passages.speaker,
             passages.context,
             passages.length,
             passages.embedded_by,
             passages.embed_at,
             passages.embed_failures
            FROM passages
           WHERE ((passages.embedded_by < gauges.model) OR (passages.embedded_by > gauges.model))
         )
  SELECT ( SELECT count(*) AS count
            FROM waiting) AS count,
     ( SELECT COALESCE(EXTRACT(epoch FROM (clock() - COALESCE(r.imported_at, decisions.decided_at))), (0)::numeric) AS "coalesce"
            FROM (((( SELECT min(waiting.id) AS id
                    FROM waiting) first
              LEFT JOIN passages p USING (id))
              LEFT JOIN records r ON ((r.id = p.record_id)))
              LEFT JOIN decisions USING (version_id))) AS "coalesce",
     ( SELECT COALESCE(EXTRACT(epoch FROM (clock() - min(proposals.proposed_at))), (0)::numeric) AS "coalesce"
            FROM (proposals
              JOIN memories USING (id))
           WHERE ((proposals.status = 'pending'::text) AND (NOT proposals.expired) AND (NOT memories.overheard))) AS "coalesce",
     ( SELECT COALESCE(EXTRACT(epoch FROM (clock() - min(blockers.raised_at))), (0)::numeric) AS "coalesce"
            FROM blockers
           WHERE (blockers.status = 'open'::text)) AS "coalesce",
     ( SELECT count(*) AS count
            FROM deliveries
           WHERE (deliveries.status = 'failed'::text)) AS count,
     ( SELECT count(*) AS count
            FROM deliveries
           WHERE ((deliveries.status = 'pending'::text) AND (deliveries.failures > 0))) AS count;
END;
GRANT ALL ON FUNCTION gauges(model text) TO scrubjay_worker;

-- `sign` names nobody. People's names are in quotes, by which an erasure finds them.
CREATE FUNCTION illnesses() RETURNS TABLE(topic text, sign text, summary text, fix text)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    BEGIN ATOMIC
( SELECT DISTINCT ON (d.route) ('ill:late:'::text || d.route),
     'Deliveries are late.'::text,
     format('Cards by %s are late: %s in all. The oldest, %s, has waited %s min for %s%s.'::text, d.route, count(*) OVER (PARTITION BY d.route), COALESCE(('a blocker of '::text || agents.name), 'not an agent''s blocker'::text), floor((EXTRACT(epoch FROM (clock() - COALESCE(d.owed_at, d.due_at))) / (60)::numeric)), COALESCE((('"'::text || people.name) || '"'::text), 'a channel'::text), (', as '::text || d.error)) AS format,
     'Check that route. After eight failures a card goes on by the next one.'::text
    FROM (((deliveries d
      LEFT JOIN blockers b ON ((b.id = d.blocker_id)))
      LEFT JOIN agents ON ((agents.id = b.agent_id)))
      LEFT JOIN people ON ((people.id = d.person_id)))
   WHERE ((d.status = 'pending'::text) AND (d.due_at IS NOT NULL) AND (COALESCE(d.owed_at, d.due_at) < (clock() -
         CASE
             WHEN (b.id IS NULL) THEN '00:15:00'::interval
             ELSE '00:01:00'::interval
         END)) AND (starts_with(b.key, 'ill:late:'::text) IS NOT TRUE))
   ORDER BY d.route, (b.agent_id IS NULL), COALESCE(d.owed_at, d.due_at))
 UNION ALL
  SELECT ('ill:silent:'::text || platform.platform),
     format('%s is not connected.'::text, initcap(platform.platform)) AS format,
     format('Scrubjay is not connected to %s, so questions and clicks there get no reply.'::text, initcap(platform.platform)) AS format,
     format('Read the log of the %s process, and check that this server can reach it.'::text, platform.platform) AS format
    FROM pulses alerts,
     LATERAL unnest(alerts.routes) platform(platform)
   WHERE ((alerts.process = 'alerts'::text) AND (platform.platform = ANY (ARRAY['slack'::text, 'discord'::text])) AND (NOT (EXISTS ( SELECT
            FROM pulses
           WHERE ((pulses.process = platform.platform) AND (pulses.at > (now() - '00:00:45'::interval)))))))
 UNION ALL
  SELECT ('ill:owner:'::text || agents.id),
     'The owner of an agent has left.'::text,
     format('The agent %s reads nothing, because its owner "%s" has left.'::text, agents.name, people.name) AS format,
     format('Name an heir. In chat, say: deactivate "%s" to HEIR. On the command line: scrubjay person deactivate NAME --hand-over-to HEIR'::text, people.name) AS format
    FROM (agents
      JOIN people ON ((people.id = agents.owner_id)))
   WHERE (( SELECT memberships.membership
            FROM memberships
           WHERE (memberships.person_id = agents.owner_id)) = 'gone'::text);
END;
GRANT ALL ON FUNCTION illnesses() TO scrubjay_operator;

-- Null unless a check is due. Otherwise, whether the index has stood still for ten minutes.
CREATE FUNCTION lease_canary(model text) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    front bigint := (select min(id) from passages
                     where (embedded_by < model or embedded_by > model) and embed_failures = 0);
    stuck boolean;
begin
    insert into scopes (name) values ('channel/(canary)') on conflict do nothing;
    insert into canary default values on conflict do nothing;
    update canary set due_at = clock() + interval '5 minutes', front_id = front,
                      front_since = case when front_id = front then front_since else clock() end
    where due_at <= clock()
    returning front_since <= clock() - interval '10 minutes' into stuck;
    return stuck;
end $$;
GRANT ALL ON FUNCTION lease_canary(model text) TO scrubjay_api;

-- Fails if the database cannot grow. A write to an old table could still find room in a page.
CREATE FUNCTION probe_disk() RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
begin
    create temporary table disk_probe on commit drop as select 1;
end $$;
GRANT ALL ON FUNCTION probe_disk() TO scrubjay_api;
GRANT ALL ON FUNCTION probe_disk() TO scrubjay_gateway;
GRANT ALL ON FUNCTION probe_disk() TO scrubjay_importer;
GRANT ALL ON FUNCTION probe_disk() TO scrubjay_operator;
GRANT ALL ON FUNCTION probe_disk() TO scrubjay_worker;

-- Tells the admins of each illness, and takes that back once it is over. One that a person has
-- resolved and that lasts is raised again a day later.
CREATE FUNCTION report_illnesses() RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    AS $$
declare
    ill record;
    topics text[] := '{}';
begin
    for ill in select * from illnesses() loop
        topics := topics || ill.topic;
        perform report_trouble(ill.topic, ill.summary || ' ' || ill.fix) where not exists (
            select from blockers
            -- A gateway that knows why it cannot connect has said so itself.
            where key in (ill.topic, replace(ill.topic, 'ill:silent:', 'connect:'))
              and agent_id is null
              and (status <> 'resolved' or holder_id is not null and key = ill.topic
                                           and resolved_at > clock() - interval '1 day'));
    end loop;
    perform clear_trouble(key, 'It is over.') from blockers
    where agent_id is null and status <> 'resolved' and starts_with(key, 'ill:') and key <> all(topics);
end $$;
GRANT ALL ON FUNCTION report_illnesses() TO scrubjay_worker;

-- The one scope that a transaction reads instead of its identity's own.
CREATE FUNCTION scope_set_aside() RETURNS SETOF bigint
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 SELECT scopes.id
    FROM scopes
   WHERE ((scopes.name = 'channel/(canary)'::text) AND (setting('aside'::text) = 'canary'::text))
 UNION ALL
  SELECT ((audit_log.detail ->> 'scope_id'::text))::bigint AS int8
    FROM audit_log
   WHERE ((audit_log.id = (NULLIF(setting('aside'::text), 'canary'::text))::bigint) AND (audit_log.action = 'scope.inspected'::text) AND (((audit_log.detail ->> 'by'::text))::bigint = current_person()) AND is_admin() AND (audit_log.at > (now() - '00:05:00'::interval)));
END;

CREATE FUNCTION signs_of_illness() RETURNS text[]
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN ARRAY(SELECT DISTINCT illnesses.sign FROM illnesses() illnesses(topic, sign, summary, fix) ORDER BY illnesses.sign);
GRANT ALL ON FUNCTION signs_of_illness() TO scrubjay_api;

CREATE FUNCTION write_canary(given jsonb, pieces jsonb) RETURNS text
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'scrubjay', 'public', 'pg_temp'
    RETURN store_record('channel/(canary)'::text, (given || '{"origin": "canary"}'::jsonb), pieces);
GRANT ALL ON FUNCTION write_canary(given jsonb, pieces jsonb) TO scrubjay_api;
