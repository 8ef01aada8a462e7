-- Sign-in for assistants. The HTTP login can name no person: only a code from the bot does.
-- Secrets arrive as they are and are hashed here, so a stored hash is of no use as an argument.

create function secret_hash(secret text) returns bytea language sql stable
return sha256(convert_to(secret, 'utf8'));

create table oauth_clients (
    id text primary key,
    -- This server's MCP address when the client registered. Its tokens serve no other.
    resource text not null,
    registration jsonb not null check (length(registration::text) <= 10000),
    registered_at timestamptz not null default clock()
);

create table sign_in_codes (
    sha256 bytea primary key,
    person_id bigint not null references people,
    expires_at timestamptz not null,
    spent boolean not null default false
);

create table sign_ins (
    id text primary key default new_id(),
    client_id text not null references oauth_clients on delete cascade,
    browser_sha256 bytea not null,
    request jsonb not null check (length(request::text) <= 10000),
    expires_at timestamptz not null default clock() + interval '30 minutes',
    misses integer not null default 0,
    -- Both are set once a person has given their code.
    person_id bigint references people,
    grant_sha256 bytea unique
);
create index on sign_ins (client_id);

create table assistants (
    agent_id bigint primary key references agents,
    client_id text not null references oauth_clients,
    name text not null,
    -- Where its sign-in returned to. Null for the person's own computer.
    site text,
    scopes jsonb not null,
    connected_at timestamptz not null default clock(),
    renewed_at timestamptz not null default clock(),
    -- All three are null once it is disconnected.
    access_sha256 bytea unique,
    refresh_sha256 bytea,
    -- Of the start that one sign-in's refresh tokens share, by which a used one is recognised.
    lineage_sha256 bytea unique
);
create index on assistants (client_id);

do $$
declare
    guarded text;
begin
    foreach guarded in array '{oauth_clients, sign_in_codes, sign_ins, assistants}'::text[] loop
        execute format('alter table %I enable row level security', guarded);
        execute format('create policy nobody on %I using (false)', guarded);
    end loop;
end $$;

create function is_connected(a assistants) returns boolean language sql stable
return a.lineage_sha256 is not null and a.renewed_at > clock() - interval '90 days';

create or replace function current_agent() returns bigint
language plpgsql stable security definer set search_path from current as $$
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

-- Refuses a token that is no agent's. Returns the client that it was issued to, unless it is fixed.
create function check_token(here text) returns text
language plpgsql stable security definer set search_path from current as $$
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

create function disconnect(agent bigint) returns void language sql
begin atomic
    update assistants set access_sha256 = null, refresh_sha256 = null, lineage_sha256 = null
    where agent_id = agent;
end;

-- Whatever revokes an agent's token ends its sign-in. So does a new owner, or the leaver's
-- assistant would go on to read what their heir may.
create function end_sign_in() returns trigger
language plpgsql security definer set search_path from current as $$
begin
    perform disconnect(new.id);
    delete from assistants where agent_id = new.id and new.owner_id <> old.owner_id;
    return null;
end $$;
create trigger end_sign_in after update of token_sha256, owner_id on agents for each row
when ((new.token_sha256, new.owner_id) is distinct from (old.token_sha256, old.owner_id))
execute function end_sign_in();

create function tell_owner(agent bigint, words text) returns void language sql
begin atomic
    select add_errand(jsonb_build_object('kind', 'notice', 'personal', true, 'to_id', owner_id,
                                         'facts', jsonb_build_object('text', words)))
    from agents where id = agent;
end;

-- Anyone may register, so only the newest that nobody has signed in with are kept.
create function register_client(client text, here text, given jsonb) returns void
language plpgsql security definer set search_path from current as $$
begin
    delete from oauth_clients where id in (
        select id from oauth_clients as c
        where not exists (select from assistants where client_id = c.id)
        order by registered_at desc offset 999);
    insert into oauth_clients (id, resource, registration) values (client, here, given);
end $$;

create function registered_client(client text, here text) returns jsonb
language sql stable security definer set search_path from current
return (select registration from oauth_clients where id = client and resource = here);

-- It takes the place of the person's earlier ones.
create function add_sign_in_code(code text) returns void
language plpgsql security definer set search_path from current as $$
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

create function begin_sign_in(client text, browser text, given jsonb) returns text
language sql security definer set search_path from current
begin atomic
    delete from sign_ins where expires_at <= clock() or id in (
        select id from sign_ins where person_id is null order by expires_at desc offset 999);
    insert into sign_ins (client_id, browser_sha256, request) values (client, secret_hash(browser), given)
    returning id;
end;

create function lock_sign_in(wanted text, browser text) returns sign_ins language plpgsql as $$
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

create function sign_in_request(wanted text, browser text) returns jsonb
language sql security definer set search_path from current
return (lock_sign_in(wanted, browser)).request;

create function decline_sign_in(wanted text, browser text) returns void
language plpgsql security definer set search_path from current as $$
begin
    perform lock_sign_in(wanted, browser);
    delete from sign_ins where id = wanted;
end $$;

-- False for a wrong code, since a refusal would undo the counting of it.
create function confirm_sign_in(wanted text, browser text, code text, granted text) returns boolean
language plpgsql security definer set search_path from current as $$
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

create function granted_request(client text, granted text) returns jsonb
language sql stable security definer set search_path from current
return (select request from sign_ins
        where client_id = client and grant_sha256 = secret_hash(granted) and expires_at > clock());

-- Signing in again resumes the same agent, with its proposals and any narrowing.
create function agent_for(s sign_ins) returns bigint language plpgsql as $$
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

create function lineage_of(refresh text) returns bytea language sql stable
return secret_hash(left(refresh, 46));

-- Spends the authorization code.
create function connect_assistant(client text, granted text, access text, refresh text) returns boolean
language plpgsql security definer set search_path from current as $$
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

-- Also for a token that has been used, which `renew_assistant` must get to see.
create function scopes_of_refresh(client text, refresh text) returns jsonb
language sql stable security definer set search_path from current
return (select scopes from assistants as a
        where client_id = client and lineage_sha256 = lineage_of(refresh) and is_connected(a));

-- A used token means that two parties hold it, unless it is one client's simultaneous requests.
create function renew_assistant(client text, used text, access text, refresh text) returns boolean
language plpgsql security definer set search_path from current as $$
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

-- By either of its tokens.
create function sign_out(token text) returns void
language sql security definer set search_path from current
begin atomic
    select disconnect(id), audit('assistant.disconnected', jsonb_build_object('name', agents.name))
    from assistants join agents on id = agent_id
    where access_sha256 = secret_hash(token) or lineage_sha256 = lineage_of(token);
end;

create function my_assistants()
returns table (agent text, name text, site text, connected_at timestamptz)
language sql stable security definer set search_path from current
begin atomic
    select agents.name, a.name, a.site, a.connected_at from assistants as a join agents on id = agent_id
    where owner_id = current_person() and is_connected(a) order by a.connected_at desc, id desc;
end;

grant execute on function check_token, register_client, registered_client, begin_sign_in,
    sign_in_request, decline_sign_in, confirm_sign_in, granted_request, connect_assistant,
    scopes_of_refresh, renew_assistant, sign_out
to scrubjay_api;
grant execute on function add_sign_in_code, my_assistants to scrubjay_gateway;

create function is_assistant() returns boolean
language sql stable security definer set search_path from current
return exists (select from assistants where agent_id = current_agent());
grant execute on function is_assistant to scrubjay_api;
